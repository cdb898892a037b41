// The page draws legends in HTML, where they can wrap on a narrow screen.
const options = { actions: false, renderer: "svg", config: { legend: { disable: true } } };

// A chart takes its width from its place, so a folded one is drawn when it is first opened.
const waiting = new Set(document.querySelectorAll(".chart"));

function drawVisible() {
  for (const chart of waiting) {
    if (chart.closest("details:not([open])")) continue;
    waiting.delete(chart);
    const spec = JSON.parse(chart.nextElementSibling.textContent);
    window.vegaEmbed(chart, spec, options).catch((error) => {
      chart.textContent = `This chart could not be drawn: ${error.message}`;
      console.error(error);
    });
  }
}

document.addEventListener("toggle", drawVisible, true);
drawVisible();
