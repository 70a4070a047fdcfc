// Brings each part of the page to life as it nears the screen.

import { load } from "countflow/data";
import { Genes } from "countflow/genes";
import { plotly } from "countflow/library";
import { Plot } from "countflow/plot";
import { Sets } from "countflow/sets";

/** The gene and the gene set that the reader has chosen in one contrast. */
class Selection {
  gene = null;
  set = null;
  listeners = [];

  constructor(section) {
    this.section = section;
  }

  onChange(listener) {
    this.listeners.push(listener);
  }

  change(change) {
    Object.assign(this, change);
    for (const listener of this.listeners) listener(change);
  }

  chooseGene(gene) {
    this.change({ gene });
  }

  async chooseSet(row) {
    await prepared(this.section.querySelector("[data-sets]"));
    this.change({ set: row === null ? null : await this.setAt(row) });
  }
}

class Figure {
  constructor(root, selection) {
    Object.assign(this, { root, plot: new Plot(root, selection), menu: root.querySelector("select") });
    this.menu?.addEventListener("input", () => this.prepare().then(() => this.draw()));
  }

  async prepare() {
    const view = () => this.menu?.value ?? this.root.dataset.chart;
    const wanted = view();
    const chart = await load(wanted);
    if (wanted === view()) this.plot.chart = chart;
  }

  draw() {
    this.plot.draw();
  }
}

const selections = new Map(
  [...document.querySelectorAll("section.contrast")].map((s) => [s, new Selection(s)]),
);
const roots = [...document.querySelectorAll("[data-chart], [data-genes], [data-sets]")];
const preparing = new Map();
const ready = [];
const near = new Set();

function prepared(root) {
  if (!preparing.has(root)) {
    const Part = root.dataset.genes ? Genes : root.dataset.sets ? Sets : Figure;
    const part = new Part(root, selections.get(root.closest("section")));
    const done = Promise.all([part.prepare(), plotly]).then(() => ready.push(part) && part);
    preparing.set(root, done);
  }
  return preparing.get(root);
}

const pause = () => new Promise((resolve) => setTimeout(resolve));
let queue = Promise.resolve();

/** One at a time, so that the page keeps answering; and not at all if the reader has scrolled past. */
function drawSoon(root) {
  const part = prepared(root);
  queue = queue
    .then(pause)
    .then(async () => near.has(root) && (await part).draw())
    .catch(console.error);
}

const nearness = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](target);
      if (isIntersecting) drawSoon(target);
    }
  },
  { rootMargin: "400px" },
);
for (const root of roots) nearness.observe(root);
new ResizeObserver(() => near.forEach(drawSoon)).observe(document.querySelector("header"));

const whereabouts = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      document.querySelector(`nav a[href="#${target.id}"]`).ariaCurrent = isIntersecting || null;
    }
  },
  { rootMargin: "-20% 0px -79% 0px" },
);
for (const section of document.querySelectorAll("main section")) whereabouts.observe(section);

// Printing cannot wait for anything to be unpacked, so everything is made ready in idle moments.
window.addEventListener("beforeprint", () => {
  document.body.classList.add("printing");
  for (const part of ready) part.draw();
});
window.addEventListener("afterprint", () => document.body.classList.remove("printing"));
document
  .getElementById("print")
  .addEventListener("click", () => Promise.all(roots.map(prepared)).then(() => window.print()));

await plotly;
for (const root of roots) {
  await pause();
  await queue; // what is on the screen comes first
  await prepared(root);
}
document.body.dataset.state = "complete";
