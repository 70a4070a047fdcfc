// Paints clouds of points on canvases under a Plotly plot. SVG is too slow for tens of thousands of points,
// and WebGL is missing on many remote desktops and allows only a few plots on a page.

import { classes, INK } from "countflow/chart";
import { element } from "countflow/text";

const REACH = 9; // pixels within which the pointer finds a point

export class Clouds {
  constructor(holder, graph) {
    this.graph = graph;
    this.points = element("canvas");
    this.marks = element("canvas"); // apart, so that a selection repaints only its own points
    this.layers = [];
    holder.prepend(this.points, this.marks);
  }

  /** Clears the canvas and fits it to the area inside the axes. */
  context(canvas) {
    const { l, t, w, h } = this.graph._fullLayout._size;
    const scale = this.layers.length ? Math.max(window.devicePixelRatio, 1.5) : 0;
    Object.assign(canvas, { width: w * scale, height: h * scale });
    Object.assign(canvas.style, { left: `${l}px`, top: `${t}px`, width: `${w}px`, height: `${h}px` });
    const context = canvas.getContext("2d");
    context.scale(scale, scale);
    return context;
  }

  paint(chart) {
    const { xaxis, yaxis } = this.graph._fullLayout;
    const pixels = (axis, values) =>
      Float32Array.from(values, (value) => (value === null ? NaN : axis.c2p(value)));
    this.layers = chart.layers
      .filter((layer) => layer.kind === "Cloud")
      .map((layer) => ({ layer, x: pixels(xaxis, layer.x), y: pixels(yaxis, layer.y) }));
    const context = this.context(this.points);
    context.globalAlpha = 0.65;
    for (const { layer, x, y } of this.layers) {
      for (const { code, colour, marks } of classes(layer, x.length)) {
        context.fillStyle = colour;
        for (const mark of marks) disc(context, x[mark], y[mark], layer.diameters[code] / 2).fill();
      }
    }
  }

  /** Rings the selected gene, and lights up the genes of the selected set. */
  highlight({ gene, set }) {
    const linked = this.layers.find(({ layer }) => layer.linked);
    const context = this.context(this.marks);
    this.points.classList.toggle("dimmed", Boolean(linked && set));
    if (!linked) return;
    const { layer, x, y } = linked;
    context.strokeStyle = INK;
    context.lineWidth = 0.6;
    for (const row of set?.genes ?? []) {
      context.fillStyle = layer.colour.colours[layer.colour.codes[row]];
      disc(context, x[row], y[row], 3.2).fill();
      context.stroke();
    }
    context.lineWidth = 1.6;
    if (gene !== null) disc(context, x[gene], y[gene], 5.5).stroke();
  }

  /** The named point nearest the pointer, as {layer, mark}. With a set lit up, its genes come first. */
  under(event, set) {
    const { left, top, right, bottom } = this.points.getBoundingClientRect();
    if (event.clientX < left || event.clientX > right || event.clientY < top || event.clientY > bottom)
      return null;
    const nearest = (rowsOf) => {
      let [best, least] = [null, REACH ** 2];
      for (const cloud of this.layers.filter(({ layer }) => layer.names.length)) {
        for (const mark of rowsOf(cloud)) {
          const distance =
            (cloud.x[mark] + left - event.clientX) ** 2 + (cloud.y[mark] + top - event.clientY) ** 2;
          if (distance < least) [best, least] = [{ layer: cloud.layer, mark }, distance];
        }
      }
      return best;
    };
    return nearest(({ layer }) => (layer.linked && set?.genes) || []) ?? nearest(({ x }) => x.keys());
  }
}

function disc(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  return context;
}
