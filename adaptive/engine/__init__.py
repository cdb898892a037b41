"""One labelling job: ask and tell, the ledger and the event log."""
