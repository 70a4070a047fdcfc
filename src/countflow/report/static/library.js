// Unpacks and starts Plotly. The page imports this first, so that it overlaps with the reading of the rest.

import { inflate } from "countflow/data";

async function start() {
  const script = document.createElement("script");
  script.src = URL.createObjectURL(new Blob([await inflate("plotly")], { type: "text/javascript" }));
  await new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror })));
}

export const plotly = start();
