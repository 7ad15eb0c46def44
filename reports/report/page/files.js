// Searching all files by name, the details of one, and what a click on a row or a finding does.

const RESULTS_MAX = 200;
const details = addElement(document.body, "dialog");

/** @param {ListedFile} file */
function showDetails(file) {
    const [readTime, writeTime, metadataTime, syncTime] = file.times.map(time => (time ? lasting(time) : "under 1 us"));
    details.replaceChildren();
    addElement(details, "h3", file.path).className = "file";
    const list = addElement(details, "dl");
    for (const [label, value] of [
        ["used by", file.ranks],
        ["pattern", file.pattern],
        ["in use", `from ${moment(file.start, 1e3)} to ${moment(file.end, 1e3)}`],
        ["reads", file.reads && `${grouped(file.reads)}, of ${grouped(file.read)} bytes, in ${readTime}`],
        ["writes", file.writes && `${grouped(file.writes)}, of ${grouped(file.written)} bytes, in ${writeTime}`],
        ["metadata calls", file.metadata && `${grouped(file.metadata)}, in ${metadataTime}`],
        ["syncs", file.syncs && `${grouped(file.syncs)}, in ${syncTime}`],
        ["failed calls", file.failures && grouped(file.failures)],
        ["mostly from", file.site],
    ]) {
        if (!value) continue;
        addElement(list, "dt", `${label}`);
        addElement(list, "dd", `${value}`);
    }
    addElement(details, "button", "Show in the charts").addEventListener("click", () => {
        details.close();
        showTime(file.start, file.end, file.index);
    });
    details.append(" ");
    addElement(details, "button", "Close").addEventListener("click", () => details.close());
    details.showModal();
}

/** @param {ListedFile} file */
const timeOf = file => file.times.reduce((sum, time) => sum + time);

/** @param {string} wanted */
function search(wanted) {
    const results = byId("results"), needle = wanted.trim().normalize().toLowerCase();
    const found = needle ? [...allFiles().values()].filter(file => file.path.normalize().toLowerCase().includes(needle)) : [];
    results.hidden = !needle;
    /** @type {HTMLElement} */ (results.nextElementSibling).hidden = !!needle;
    byId("found").textContent = !needle ? "Click a row for its details."
        : `${grouped(found.length)} found${found.length > RESULTS_MAX ? `; these are the ${RESULTS_MAX} slowest` : ""}.`
            + (run.filesLeftOut ? ` The ${grouped(run.filesLeftOut)} files with the least data are not in this page.` : "");
    results.replaceChildren();
    const table = addElement(results, "table"), titles = table.createTHead().insertRow(), body = table.createTBody();
    for (const title of ["path", "reads", "read", "writes", "written", "time"]) addElement(titles, "th", title);
    titles.cells[0].className = "name";
    for (const file of found.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, RESULTS_MAX)) {
        const row = Object.assign(body.insertRow(), { tabIndex: 0 });
        row.dataset.file = `${file.index}`;
        addElement(row, "td", file.path).className = "name";
        for (const text of [grouped(file.reads), sized(file.read), grouped(file.writes), sized(file.written), lasting(timeOf(file))])
            addElement(row, "td", text);
    }
}

/** @param {Event} event */
function follow({ target }) {
    const link = target instanceof Element ? target.closest("[data-file], [data-from]") : null;
    if (!(link instanceof HTMLElement) || getSelection()?.toString()) return;
    const { file, from, to } = link.dataset, listed = allFiles().get(Number(file));
    if (from) showTime(Number(from), Number(to), listed?.index);
    else if (listed) showDetails(listed);
}

addEventListener("click", follow);
addEventListener("keyup", event => event.key === "Enter" && follow(event));
document.getElementById("search")?.addEventListener("input", event => search(/** @type {HTMLInputElement} */ (event.target).value));
