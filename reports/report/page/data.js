// The run, as page_data.c wrote it, and numbers as people read them. All times are in nanoseconds.
"use strict";

/**
 * @typedef {object} Mark One call, or several that lie close together.
 * @property {number} row
 * @property {number} kind
 * @property {number} start
 * @property {number} end
 * @property {number} calls
 * @property {number} bytes
 * @property {number} busy
 * @property {string} call
 * @property {number} file -1 for several
 * @property {number} offset -1 if unknown
 * @property {number} reach how far its offsets go from there
 */

/**
 * @type {{files: string, filesLeftOut: number, ranks: [string, number, string][],
 *         phases: [number, number, number, number][], from: number, to: number, words: string[]}}
 */
const run = JSON.parse(document.getElementById("data")?.textContent ?? "");

const KINDS = [
    { name: "read", colour: "--read" },
    { name: "write", colour: "--write" },
    { name: "open and other metadata", colour: "--metadata" },
    { name: "sync", colour: "--sync" },
    { name: "lock", colour: "--lock" },
    { name: "MPI-IO", colour: "--mpi" },
];
const MPI_IO = 5;
const FILE_NUMBERS = 18;

/** @param {string} digits */
const numberOf = digits => (digits ? parseInt(digits, 36) : 0);

/** @returns {Mark[]} in order of their start */
function readMarks() {
    /** @type {Mark[]} */
    const all = [];
    run.ranks.forEach(([, , text], row) => {
        let start = 0;
        for (const fields of text.split(";").slice(0, -1)) {
            const [kind, gap, length, more, bytes, busy, call, file, offset, reach] = fields.split(",").map(numberOf);
            start += gap;
            all.push({ row, kind, start, end: start + length, calls: more + 1, bytes, busy: more ? busy : length,
                call: run.words[call], file: file - 1, offset: offset - 1, reach: more ? reach : bytes });
        }
    });
    return all.sort((a, b) => a.start - b.start);
}

const marks = readMarks();
const fileRows = run.files.split("\n").slice(0, -1);

/** @param {string} row */
function readFile(row) {
    const fields = row.split(",");
    const [index, directory, pattern, ranks, site, reads, read, readTime, writes, written, writeTime, metadata,
        metadataTime, syncs, syncTime, failures, start, length] = fields.slice(0, FILE_NUMBERS).map(numberOf);
    return { index, path: run.words[directory] + fields.slice(FILE_NUMBERS).join(","), pattern: run.words[pattern],
        ranks: run.words[ranks], site: run.words[site], reads, read, writes, written, metadata, syncs, failures,
        times: [readTime, writeTime, metadataTime, syncTime].map(time => 1000 * time),
        start: 1000 * start, end: 1000 * (start + length) };
}

/** @typedef {ReturnType<typeof readFile>} ListedFile */

/** @type {Map<number, ListedFile> | undefined} */
let filesByIndex;

/** Reading 100,000 of them waits until one is wanted. */
function allFiles() {
    return filesByIndex = filesByIndex ?? new Map(fileRows.map(readFile).map(file => [file.index, file]));
}

/** @param {number} count */
const grouped = count => count.toLocaleString("en");

/** @param {number} amount @param {number} step @param {string[]} units */
function scaled(amount, step, units) {
    let unit = 0;
    for (; amount >= step && unit + 1 < units.length; unit++) amount /= step;
    return `${Number(amount.toPrecision(amount < 1000 ? 3 : 4))} ${units[unit]}`;
}

/** @param {number} bytes */
const sized = bytes => scaled(bytes, 1024, ["bytes", "KiB", "MiB", "GiB", "TiB", "PiB"]);
/** @param {number} time */
const lasting = time => scaled(time, 1000, ["ns", "us", "ms", "s"]);

/** In seconds, with the digits that tell two times `step` apart.
 * @param {number} time @param {number} step */
function moment(time, step) {
    return `${(time / 1e9).toFixed(Math.min(9, Math.max(0, Math.ceil(9 - Math.log10(step) - 1e-9))))} s`;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag @param {string} [text]
 */
function addElement(parent, tag, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.textContent = text;
    return element;
}

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));
