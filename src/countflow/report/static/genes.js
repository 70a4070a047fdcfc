// A contrast's table of genes, beside the counts of the selected one.

import { CountsPlot } from "countflow/counts";
import { load } from "countflow/data";
import { Table } from "countflow/table";
import { decimals, element, number, probability } from "countflow/text";

const COLUMNS = {
  baseMean: { title: "Mean count", format: number },
  log2FoldChange: { title: "log₂ FC", format: decimals },
  log2FoldChangeShrunk: { title: "Shrunken", format: decimals },
  pvalue: { title: "p-value", format: probability, rising: true },
  padj: { title: "Adjusted p", format: probability, rising: true },
};
const STATUS_WORDS = {
  low_mean: "too few counts",
  outlier: "extreme count",
  not_converged: "no fit",
  zero_group: "zero in a group",
};

function nameCell({ names, ids, calls, status, statuses }, row) {
  const code = calls.codes[row];
  const mark = element("i", { className: calls.shapes[code], role: "img" });
  mark.ariaLabel = calls.labels[code];
  mark.style.color = calls.colours[code];
  const remark = STATUS_WORDS[statuses[status[row]]];
  const aside = remark
    ? element("em", {}, remark)
    : element("small", {}, names[row] === ids[row] ? "" : ids[row]);
  return [mark, names[row], aside];
}

function csvFields({ ids, names, hasSymbols, columns, status, statuses }) {
  const symbol = hasSymbols ? { symbol: (row) => (names[row] === ids[row] ? "" : names[row]) } : {};
  const written = (name, values) => (row) =>
    COLUMNS[name].rising ? probability(values[row], 3) : values[row].toFixed(3);
  return {
    texts: { gene_id: (row) => ids[row], ...symbol, status: (row) => statuses[status[row]] },
    numbers: Object.fromEntries(
      Object.entries(columns).map(([name, values]) => [name, written(name, values)]),
    ),
  };
}

export class Genes {
  constructor(root, selection) {
    Object.assign(this, { root, selection });
  }

  async prepare() {
    const { root, selection } = this;
    const genes = await load(root.dataset.genes);
    const columns = Object.entries(genes.columns).map(([name, numbers]) => ({
      ...COLUMNS[name],
      numbers,
      cell: (row) => COLUMNS[name].format(numbers[row]),
    }));
    this.table = new Table(root.querySelector(".listing"), {
      count: genes.ids.length,
      columns: [{ title: "Gene", names: genes.names, cell: (row) => nameCell(genes, row) }, ...columns],
      sortBy: columns.find(({ title }) => title === COLUMNS.pvalue.title),
      noun: "tested gene",
      file: `${genes.file}.genes.rounded-excerpt.csv`,
      fields: csvFields(genes),
      searched: (row) => [genes.names[row], genes.ids[row]],
      allows: () => {
        const calls = root.querySelector(".listing select").value;
        const members = selection.set && new Set(selection.set.genes);
        return (row) => calls.includes(genes.calls.codes[row]) && (!members || members.has(row));
      },
      onChoose: (row) => selection.chooseGene(row),
    });
    this.counts = new CountsPlot(root.querySelector("figure"), genes);
    root.querySelector(".chip").addEventListener("click", () => selection.change({ set: null }));
    if (selection.gene === null) selection.change({ gene: this.table.order[0] });
    selection.onChange((change) => this.follow(change).then(() => this.draw()));
    await this.follow({ gene: selection.gene, set: selection.set });
  }

  async follow(change) {
    if ("set" in change) {
      const chip = this.root.querySelector(".chip");
      chip.hidden = !change.set;
      chip.firstElementChild.textContent = change.set?.name ?? "";
      this.table.filter();
    }
    if ("gene" in change) {
      this.table.reveal(change.gene);
      await this.counts.prepare(change.gene);
    }
  }

  draw() {
    this.counts.plot.draw();
  }
}
