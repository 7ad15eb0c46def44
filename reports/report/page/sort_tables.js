// A click on a column's title sorts its table: numbers falling, words rising, then the other way.
"use strict";

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} title
 */
function sortBy(table, title) {
    const isNumber = title.className === "";
    const before = title.getAttribute("aria-sort");
    const rising = before ? before === "descending" : !isNumber;
    for (const other of table.rows[0].cells) other.removeAttribute("aria-sort");
    title.setAttribute("aria-sort", rising ? "ascending" : "descending");

    const collator = new Intl.Collator("en", { numeric: true });
    /** @type {(a: HTMLElement, b: HTMLElement) => number} */
    const compare = isNumber
        ? (a, b) => Number(a.dataset.n ?? 0) - Number(b.dataset.n ?? 0)
        : (a, b) => collator.compare(a.textContent ?? "", b.textContent ?? "");
    const column = title.cellIndex;
    const rows = [...table.tBodies[0].rows];
    rows.sort((a, b) => compare(a.cells[column], b.cells[column]) * (rising ? 1 : -1));
    table.tBodies[0].replaceChildren();
    for (const row of rows) table.tBodies[0].append(row);
}

for (const table of document.querySelectorAll("table"))
    if (table.closest(".sortable"))
        for (const title of table.rows[0].cells)
            title.addEventListener("click", () => sortBy(table, title));
