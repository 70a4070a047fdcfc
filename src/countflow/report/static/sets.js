// A contrast's table of gene sets. Choosing one lights up its genes.

import { load } from "countflow/data";
import { Table } from "countflow/table";
import { decimals, element, number, probability } from "countflow/text";

export class Sets {
  constructor(root, selection) {
    Object.assign(this, { root, selection });
  }

  async prepare() {
    const { root, selection } = this;
    const sets = await load(root.dataset.sets);
    const method = root.querySelector(".listing select");
    const distinct = root.querySelector(".listing input[type=checkbox]");
    const numeric = (title, numbers, format, rising) => ({
      title,
      numbers,
      rising,
      cell: (row) => format(numbers[row]),
    });
    const nameCell = (row) => {
      const mark = element("i", {
        className: sets.marks[sets.direction[row]],
        role: "img",
        ariaLabel: sets.direction[row],
      });
      mark.style.color = sets.significant[row] ? sets.colours[sets.direction[row]] : sets.colours.none;
      return [mark, sets.name[row]];
    };
    const columns = [
      { title: "Gene set", names: sets.name, cell: nameCell },
      { title: "From", names: sets.collection, cell: (row) => sets.collection[row] },
      numeric("Genes", sets.size, number),
      numeric("Effect", sets.effect, decimals),
      numeric("p-value", sets.pvalue, probability, true),
      numeric("Adjusted p", sets.padj, probability, true),
    ];
    const text = (name) => [name, (row) => sets[name][row]];
    this.table = new Table(root.querySelector(".listing"), {
      count: sets.name.length,
      columns,
      sortBy: columns.at(-2),
      noun: "set",
      file: `${sets.file}.sets.rounded-excerpt.csv`,
      fields: {
        texts: Object.fromEntries(["collection", "set", "name", "method", "direction"].map(text)),
        numbers: {
          size: (row) => `${sets.size[row]}`,
          overlap: (row) => `${sets.overlap[row]}`,
          effect: (row) => sets.effect[row].toFixed(3),
          pvalue: (row) => probability(sets.pvalue[row], 3),
          padj: (row) => probability(sets.padj[row], 3),
        },
      },
      searched: (row) => [sets.name[row], sets.set[row], sets.collection[row]],
      allows: () => (row) =>
        sets.method[row] === method.value &&
        (!distinct.checked || this.table?.search.value || !sets.similar[row]),
      onChoose: (row) => selection.chooseSet(row === selection.set?.row ? null : row),
    });
    method.addEventListener("input", () => {
      for (const about of root.querySelectorAll("[data-method]"))
        about.hidden = about.dataset.method !== method.value;
    });
    selection.setAt = async (row) => {
      const { starts, genes } = await load(sets.members);
      const set = sets.member[row];
      if (method.value !== sets.method[row]) {
        method.value = sets.method[row];
        method.dispatchEvent(new Event("input", { bubbles: true }));
      }
      return { row, name: sets.name[row], genes: genes.slice(starts[set], starts[set + 1]) };
    };
    selection.onChange((change) => "set" in change && this.follow(change.set));
  }

  follow(set) {
    this.table.reveal(set?.row ?? null);
    const finding = set
      ? `${set.name}: ${number(set.genes.length)} tested genes, also listed in the table of genes.`
      : "";
    this.root.querySelector("figure .finding").textContent = finding;
    if (set) this.root.scrollIntoView({ block: "nearest" });
  }

  draw() {}
}
