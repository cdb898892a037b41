"""Sizes past which input is refused, each far above real use. See docs/reference/files.md."""

MAX_TASKS = 20_000_000
MAX_WORKERS = 10_000_000
MAX_CLASSES = 1_000
MAX_QUESTIONS = 200
MAX_VOTES = 200_000_000
MAX_VOTES_PER_TASK = 10_000  # a vote costs time in proportion to its task's earlier votes
MAX_BLOCK_SIDE = 2_048
MAX_MONEY = 1e12
MAX_HOURS = 1e6
MAX_POOLS = 100
MAX_IDLE_VISITS = 5_000_000
MAX_VISITS_PER_PAGE = 500_000  # the marketplace gives up after turning this many away in a row
MAX_CELLS = 400_000_000  # tasks × classes
MAX_DIMENSIONS = 1_000
MAX_FEATURE_CELLS = 200_000_000
MAX_BOUNDS_TASKS = 200_000
MAX_SETTINGS = 2_000
MAX_RUNS = 100_000
MAX_PARTS = 20_000  # files and sheets of votes
MAX_FILE_BYTES = 2 * 1024**3
MAX_SCENARIO_BYTES = 10 * 1024**2
