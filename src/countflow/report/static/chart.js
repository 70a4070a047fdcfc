// Turns a chart of charts.py into Plotly's traces and layout.

export const INK = "#1f2933";
const MUTED = "#7b8794";

/** Plotly reads a few HTML tags in its strings. */
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** A layer's marks by colour: for each class, its positions in the layer. */
export function classes(layer, count) {
  const { codes, colours, shapes = [] } = layer.colour.codes ? layer.colour : { colours: [layer.colour] };
  const found = colours.map((colour, code) => ({ code, colour, shape: shapes[code] ?? "circle", marks: [] }));
  for (let mark = 0; mark < count; mark++) found[codes ? codes[mark] : 0].marks.push(mark);
  return found.filter(({ marks }) => marks.length);
}

const at = (values, mark) => (typeof values === "number" ? values : values[mark]);
const pick = (values, marks) => marks.map((mark) => at(values, mark));

/** Each class's style, for each mark in turn: one trace draws far faster than one for each class. */
function styled(layer, count) {
  const parts = classes(layer, count);
  const each = (key) => parts.flatMap((part) => part.marks.map(() => part[key]));
  return { marks: parts.flatMap((part) => part.marks), color: each("colour"), symbol: each("shape") };
}

const TRACES = {
  Points(layer) {
    const { marks, color, symbol } = styled(layer, layer.x.length);
    const line = { color: "white", width: layer.x.length > 150 ? 0 : 0.7 };
    const marker = { color, symbol, size: pick(layer.size, marks), opacity: 0.92, line };
    return { mode: "markers", x: pick(layer.x, marks), y: pick(layer.y, marks), marker, customdata: marks };
  },
  Line(layer) {
    const line = { color: layer.colour, width: layer.width, dash: layer.dashed ? "5px,4px" : "solid" };
    return { mode: "lines", x: layer.x, y: layer.y, line };
  },
  Bars(layer) {
    const { marks, color } = styled(layer, layer.places.length);
    const [across, along] = layer.horizontal ? "yx" : "xy";
    return {
      type: "bar",
      orientation: layer.horizontal ? "h" : "v",
      [across]: pick(layer.places, marks),
      [along]: marks.map((mark) => layer.ends[mark] - at(layer.starts, mark)),
      base: pick(layer.starts, marks),
      width: layer.width,
      marker: { color, line: { width: layer.width === 1 ? 0.5 : 0, color } },
      customdata: marks,
    };
  },
  Tiles({ values, rows, columns, title, colours, limits }) {
    return {
      type: "heatmap",
      z: rows.map((_, row) => Array.from(values.slice(row * columns.length, (row + 1) * columns.length))),
      zmin: limits[0],
      zmax: limits[1],
      colorscale: colours.map((colour, stop) => [stop / (colours.length - 1), colour]),
      hoverongaps: false,
      colorbar: {
        title: { text: title, side: "right", font: { size: 11 } },
        thickness: 9,
        lenmode: "pixels",
        len: 180,
        outlinewidth: 0,
        xpad: 4,
        nticks: 6,
      },
    };
  },
};

const scaled = (axis, value) => (axis.log ? Math.log10(value) : value);

/** Powers of ten; with 2 and 5 between them over a short range. Plotly's own choice crowds the axis. */
function logTicks([low, high]) {
  const decades = Math.log10(high / low);
  if (decades > 2.5) return { dtick: Math.ceil(decades / 9) };
  const first = Math.floor(Math.log10(low));
  const steps = [0, 1, 2, 3].flatMap((power) => [1, 2, 5].map((step) => Number(`${step}e${first + power}`)));
  const tickvals = steps.filter((step) => low < step && step < high);
  return tickvals.length > 2 ? { tickvals } : { nticks: 5, minorloglabels: "complete" };
}

function axisLayout(axis, limits, gridded) {
  const layout = {
    type: axis.log ? "log" : "linear",
    range: limits.map((limit) => scaled(axis, limit)),
    title: { text: literal(axis.title), standoff: 8, font: { size: 12 } },
    automargin: true,
    showline: axis.line,
    linecolor: MUTED,
    ticks: axis.line ? "outside" : "",
    ticklen: 4,
    tickcolor: MUTED,
    tickangle: -axis.angle,
    showgrid: gridded && axis.line,
    gridcolor: "rgba(31, 41, 51, 0.06)",
    zeroline: false,
    exponentformat: Math.max(...limits) > 5e6 || (axis.log && limits[0] < 2e-5) ? "power" : "none",
    separatethousands: true,
    ticklabelstandoff: axis.line ? 1 : 4,
  };
  if (axis.log) Object.assign(layout, logTicks(limits));
  if (axis.ticks) {
    layout.tickmode = "array";
    layout.tickvals = axis.ticks.map(([value]) => value);
    layout.ticktext = axis.ticks.map(([, text]) => literal(text));
    layout.tickfont = { size: axis.angle && axis.ticks.length > 24 ? 9.5 : 11 };
  }
  return layout;
}

function guide({ x, y }) {
  const place =
    x === null
      ? { xref: "paper", x0: 0, x1: 1, y0: y, y1: y }
      : { yref: "paper", y0: 0, y1: 1, x0: x, x1: x };
  return { type: "line", line: { color: MUTED, width: 1, dash: "4px,4px" }, ...place };
}

function label({ x, y, text, right, up, bold, leader }, chart) {
  const offset = leader
    ? { ax: right, ay: -up, arrowhead: 0, arrowwidth: 0.7, arrowcolor: MUTED, standoff: 3 }
    : { showarrow: false, xshift: right, yshift: up };
  const xanchor = ["right", "center", "left"][Math.sign(right) + 1];
  const yanchor = ["top", "middle", "bottom"][Math.sign(up) + 1];
  const font = {
    size: 10.5,
    weight: bold ? 700 : 400,
    shadow: "0 0 2px white, 0 0 2px white, 0 0 2px white",
  };
  return {
    x: scaled(chart.x, x),
    y: scaled(chart.y, y),
    text: literal(text),
    font,
    borderpad: 0,
    xanchor,
    yanchor,
    ...offset,
  };
}

export function toPlotly(chart, width) {
  const ofKind = (kind) => chart.layers.filter((layer) => layer.kind === kind);
  const data = chart.layers.flatMap((layer, place) => {
    if (!TRACES[layer.kind]) return [];
    const hoverinfo = layer.names?.length || layer.kind === "Tiles" ? "none" : "skip";
    return { ...TRACES[layer.kind](layer), hoverinfo, meta: place };
  });
  const layout = {
    width,
    height: chart.height,
    margin: { l: 16, r: 12, t: 6, b: 10 },
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: INK },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    showlegend: false,
    barmode: "overlay",
    hovermode: "closest",
    xaxis: axisLayout(chart.x, chart.limits[0], false),
    yaxis: axisLayout(chart.y, chart.limits[1], true),
    shapes: ofKind("Guide").map(guide),
    annotations: ofKind("Label").map((layer) => label(layer, chart)),
  };
  return { data, layout, config: { displayModeBar: false, doubleClick: "reset", showTips: false } };
}
