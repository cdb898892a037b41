const REACH = 24; // pixels from a mark within which its tooltip shows
const MARGIN = 8;

// Users' text goes in through `textContent` alone, so that it stays text.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const tooltip = document.body.appendChild(element("dl", { id: "tooltip", role: "tooltip", hidden: true }));
const hideTooltip = () => (tooltip.hidden = true);

async function viewOf(container, spec) {
  return (await window.vegaEmbed(container, spec, { actions: false, renderer: "svg", tooltip() {} })).view;
}

// Vega would name the mark drawn last, which among close points is often not the nearest.
function nearest(mark, x, y, best = { distance: REACH }) {
  for (const item of mark.items) {
    if (mark.marktype === "group") {
      for (const inner of item.items) best = nearest(inner, x - (item.x ?? 0), y - (item.y ?? 0), best);
    } else if (item.tooltip && !item.isVoronoi) {
      const point = ["symbol", "line", "area"].includes(mark.marktype);
      const { x1, x2, y1, y2 } = point ? { x1: item.x, x2: item.x, y1: item.y, y2: item.y } : item.bounds;
      const distance = Math.hypot(Math.max(x1 - x, 0, x - x2), Math.max(y1 - y, 0, y - y2));
      if (distance <= best.distance) best = { distance, rows: item.tooltip };
    }
  }
  return best;
}

function showTooltip(view, { clientX, clientY }) {
  const toScreen = view.container().querySelector("svg > g").getScreenCTM();
  const at = new DOMPoint(clientX, clientY).matrixTransform(toScreen.inverse());
  const { rows } = nearest(view.scenegraph().root, at.x, at.y);
  tooltip.hidden = !rows;
  if (!rows) return;
  tooltip.replaceChildren(
    ...Object.entries(rows).flatMap(([name, value]) => [
      element("dt", { textContent: name }),
      element("dd", { textContent: value }),
    ]),
  );
  const { clientWidth, clientHeight } = document.documentElement;
  const { width, height } = tooltip.getBoundingClientRect();
  const above = clientY - height - 2 * MARGIN; // where a finger does not cover it
  const left = Math.min(clientX + MARGIN, clientWidth - width - MARGIN);
  const top = above >= MARGIN ? above : Math.min(clientY + 2 * MARGIN, clientHeight - height - MARGIN);
  tooltip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}

// All that the tooltips say, with one list of rows for each set of headings.
function figuresOf(mark, tables = new Map()) {
  for (const item of mark.items) {
    if (mark.marktype === "group") {
      for (const inner of item.items) figuresOf(inner, tables);
    } else if (item.tooltip && !item.isVoronoi) {
      const headings = JSON.stringify(Object.keys(item.tooltip));
      if (!tables.has(headings)) tables.set(headings, new Set());
      tables.get(headings).add(JSON.stringify(Object.values(item.tooltip)));
    }
  }
  return tables;
}

function tableOf([headings, rows]) {
  const table = element("table");
  const cells = (tag, texts, more) => JSON.parse(texts).map((textContent) => element(tag, { textContent, ...more }));
  table.createTHead().insertRow().append(...cells("th", headings, { scope: "col" }));
  const body = table.createTBody();
  for (const row of rows) body.insertRow().append(...cells("td", row));
  return table;
}

function tableButton(chart, view) {
  const title = "Show this chart's figures as a table";
  const button = element("button", { textContent: "Table", title, ariaLabel: title, ariaExpanded: "false" });
  const figures = element("div", { className: "figures", hidden: true, tabIndex: 0, role: "region", ariaLabel: chart.ariaLabel });
  chart.parentElement.append(figures);
  button.onclick = () => {
    figures.replaceChildren(...[...figuresOf(view.scenegraph().root)].map(tableOf));
    figures.hidden = !figures.hidden;
    button.ariaExpanded = String(!figures.hidden);
  };
  return button;
}

// What a fold hides stands after its <details>, so a browser would not open it for a link.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  for (let part = target; part; part = part.parentElement) {
    if (part.matches("details")) part.open = true;
    if (part.matches(".folded")) part.previousElementSibling.open = true;
  }
  target?.scrollIntoView();
}

async function save(source, form) {
  const view = await viewOf(element("div"), { ...JSON.parse(source.textContent), ...JSON.parse(source.dataset.frame) });
  // XML has no way to write a control character.
  const svg = (await view.toSVG()).replace(/[\0-\x1f]/g, " ");
  const href = form === "png" ? await view.toImageURL("png", 2) : `data:image/svg+xml,${encodeURIComponent(svg)}`;
  view.finalize();
  element("a", { href, download: `${source.dataset.name}.${form}` }).click();
}

async function draw(chart) {
  const source = chart.nextElementSibling;
  const spec = JSON.parse(source.textContent);
  // The page draws legends in HTML, where they can wrap on a narrow screen.
  const config = { ...spec.config, legend: { disable: true } };
  const view = await viewOf(chart, { ...spec, config, background: "transparent" });
  chart.onpointermove = chart.onclick = (event) => showTooltip(view, event);
  chart.onpointerleave = hideTooltip;

  const buttons = element("span", { className: "save" });
  for (const form of ["svg", "png"]) {
    const textContent = form.toUpperCase();
    const title = `Save this chart as ${textContent}`;
    buttons.append(element("button", { textContent, title, ariaLabel: title, onclick: () => save(source, form) }));
  }
  buttons.append(tableButton(chart, view));
  chart.closest("figure").querySelector("figcaption").prepend(buttons);
}

addEventListener("hashchange", () => reveal(location.hash));
for (const link of document.querySelectorAll("nav a")) link.onclick = () => reveal(link.hash);
addEventListener("scroll", hideTooltip);
addEventListener("pointerdown", hideTooltip);
for (const chart of document.querySelectorAll(".chart")) {
  try {
    await draw(chart);
  } catch (error) {
    chart.textContent = `This chart could not be drawn: ${error.message}`;
    console.error(error);
  }
}
reveal(location.hash); // only now, as the charts have moved what is below them
document.body.dataset.drawn = "all";
