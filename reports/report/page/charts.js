// What each chart draws for the present view, and what it says of a point. All share one time axis.

/** @typedef {{from: number, to: number, firstRow: number, rows: number, file: number}} View */
/** @typedef {{pen: CanvasRenderingContext2D, width: number, height: number, view: View, shown: Mark[]}} Plot */
/** @typedef {(x: number, y: number) => string} Describer */
/** @typedef {{title: string, hint: string, height: number, kinds: number[], zoomsRows?: boolean,
 *             draw: (plot: Plot) => Describer}} Chart */

const LEFT = 76;
const BOTTOM = 20;
const TOP = 8;

/** @param {string} name */
const colour = name => getComputedStyle(document.documentElement).getPropertyValue(name);
/** @param {Plot} plot @param {number} time */
const xOf = ({ view, width }, time) => (time - view.from) / (view.to - view.from) * width;
/** @param {Plot} plot @param {number} x */
const timeAt = ({ view, width }, x) => view.from + x / width * (view.to - view.from);

/** A round step of which about `count` make up `range`.
 * @param {number} range @param {number} count */
function roundStep(range, count) {
    const power = 10 ** Math.floor(Math.log10(range / count));
    return power * ([1, 2, 5, 10].find(factor => factor * power * count >= range) ?? 10);
}

/** @param {Plot} plot @param {number} y @param {string} label */
function drawLevel({ pen, width }, y, label) {
    pen.fillStyle = colour("--rule");
    pen.fillRect(0, Math.round(y), width, 1);
    pen.fillStyle = colour("--faint");
    pen.textAlign = "right";
    pen.fillText(label, -6, y + 4);
}

/** @param {Plot} plot */
function drawTimeAxis(plot) {
    const { pen, view, width, height } = plot;
    const step = roundStep(view.to - view.from, Math.max(2, width / 130));
    pen.fillStyle = colour("--faint");
    pen.textAlign = "center";
    for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
        const x = xOf(plot, time), label = moment(time, step);
        pen.fillRect(Math.round(x), height, 1, 4);
        pen.fillText(label, Math.min(x, width - pen.measureText(label).width / 2), height + 15);
    }
}

/** Shares an amount out among the pixels from `start` to `end`.
 * @param {Plot} plot @param {Float64Array} columns @param {number} start @param {number} end @param {number} amount */
function spread(plot, columns, start, end, amount) {
    const from = xOf(plot, start), to = xOf(plot, end);
    for (let x = Math.max(0, Math.floor(from)); x < to && x < columns.length; x++)
        columns[x] += amount * (Math.min(to, x + 1) - Math.max(from, x)) / (to - from);
}

/** Bytes over the time that transfers were under way, so that a burst within a pixel keeps its height.
 * @param {Plot} plot @param {number} kind */
function ratesOf(plot, kind) {
    const bytes = new Float64Array(plot.width), busy = new Float64Array(plot.width);
    let reached = 0;
    for (const mark of plot.shown.filter(mark => mark.kind === kind)) {
        const start = Math.max(mark.start, reached);
        spread(plot, bytes, mark.start, mark.end, mark.bytes);
        if (mark.end > start) spread(plot, busy, start, mark.end, mark.end - start);
        reached = Math.max(reached, mark.end);
    }
    return { bytes, rates: bytes.map((amount, x) => (busy[x] ? amount / busy[x] * 1e9 : 0)) };
}

/** @param {Plot} plot @param {number} x */
function spanOf(plot, x) {
    const step = (plot.view.to - plot.view.from) / plot.width;
    return `${moment(timeAt(plot, x), step)} to ${moment(timeAt(plot, x + 1), step)}`;
}

/** The nearest column within a few pixels that has anything.
 * @param {Float64Array[]} series @param {number} x */
function nearestColumn(series, x) {
    return [0, 1, -1, 2, -2, 3, -3].map(shift => Math.floor(x) + shift).find(at => series.some(values => values[at] > 0));
}

/** @param {Plot} plot @returns {Describer} */
function drawBandwidth(plot) {
    const { pen, height } = plot;
    const series = [0, 1].map(kind => ratesOf(plot, kind));
    const most = Math.max(1, ...series.map(({ rates }) => Math.max(...rates)));
    const unit = 1024 ** Math.floor(Math.log(most) / Math.log(1024)), step = roundStep(most / unit, 3) * unit;
    for (let level = 0; level <= most; level += step) drawLevel(plot, height * (1 - level / most), `${sized(level)}/s`);
    pen.globalAlpha = 0.8;
    series.forEach(({ rates }, kind) => {
        pen.fillStyle = colour(KINDS[kind].colour);
        rates.forEach((rate, x) => rate && pen.fillRect(x, height, 1.5, -Math.max(1, height * rate / most)));
    });
    return pointer => {
        const x = nearestColumn(series.map(({ rates }) => rates), pointer);
        return x === undefined ? "" : [spanOf(plot, x), ...series.flatMap(({ rates, bytes }, kind) =>
            rates[x] ? `${KINDS[kind].name}: ${sized(bytes[x])} at ${sized(rates[x])}/s` : [])].join("\n");
    };
}

/** @param {Plot} plot @returns {Describer} */
function drawOccupancy(plot) {
    const { pen, view, width, height } = plot;
    const series = KINDS.slice(0, MPI_IO).map(() => new Float64Array(width));
    for (const mark of plot.shown)
        if (mark.kind !== MPI_IO)
            spread(plot, series[mark.kind], mark.start, mark.end, mark.busy * width / (view.to - view.from));
    const sums = series[0].map((_, x) => series.reduce((sum, values) => sum + values[x], 0));
    const most = Math.max(1, ...sums), step = roundStep(most, 3);
    for (let level = 0; level <= most; level += step) drawLevel(plot, height * (1 - level / most), `${+level.toFixed(1)}`);
    const tops = new Float64Array(width).fill(height);
    series.forEach((values, kind) => {
        pen.fillStyle = colour(KINDS[kind].colour);
        values.forEach((value, x) => value && pen.fillRect(x, tops[x] -= height * value / most, 1, height * value / most));
    });
    return pointer => {
        const x = nearestColumn(series, pointer);
        return x === undefined ? "" : [spanOf(plot, x), ...series.flatMap((values, kind) =>
            values[x] ? `${KINDS[kind].name}: ${values[x].toPrecision(3)} under way` : [])].join("\n");
    };
}

/** @param {Mark} mark */
function describeMark(mark) {
    const lines = [`rank ${run.ranks[mark.row][0]}: ${mark.calls > 1 ? `${grouped(mark.calls)} calls of ` : ""}${mark.call || KINDS[mark.kind].name}`,
        `at ${moment(mark.start, 1)}, for ${grouped(mark.end - mark.start)} ns`];
    if (mark.bytes) lines.push(`${grouped(mark.bytes)} bytes`);
    if (mark.offset >= 0)
        lines[lines.length - 1] += mark.calls > 1 ? ` between offsets ${grouped(mark.offset)} and ${grouped(mark.offset + mark.reach)}`
            : ` at offset ${grouped(mark.offset)}`;
    return [...lines, allFiles().get(mark.file)?.path ?? ""].join("\n").trim();
}

/** Draws a box for each mark, and describes the one that is nearest to a point.
 * @param {Plot} plot @param {Mark[]} drawn @param {(mark: Mark) => [number, number]} placeOf top and height
 * @param {(mark: Mark) => string} colourOf @returns {Describer} */
function drawBoxes(plot, drawn, placeOf, colourOf) {
    const boxes = drawn.map(mark => {
        const left = Math.max(0, xOf(plot, mark.start)), [top, height] = placeOf(mark);
        return { mark, left, top, width: Math.max(1, Math.min(plot.width, xOf(plot, mark.end)) - left), height: Math.max(1, height) };
    });
    let present = "";
    for (const box of boxes) {
        const wanted = colourOf(box.mark);
        if (wanted !== present) plot.pen.fillStyle = present = wanted;
        plot.pen.fillRect(box.left, box.top, box.width > 4 ? box.width - 1 : box.width, box.height);
    }
    return (x, y) => {
        let nearest, least = 5;
        for (const box of boxes) {
            const distance = Math.max(0, box.left - x, x - box.left - box.width) + Math.max(0, box.top - y, y - box.top - box.height);
            if (distance <= least) [nearest, least] = [box.mark, distance];
        }
        return nearest ? describeMark(nearest) : "";
    };
}

const hasMpiIo = marks.some(mark => mark.kind === MPI_IO);

/** @param {Plot} plot @returns {Describer} */
function drawRanks(plot) {
    const { pen, view, height } = plot;
    const lane = height / view.rows, gap = lane > 5 ? 2 : 0, upper = hasMpiIo ? (lane - gap) / 3 : 0;
    const colours = KINDS.map(kind => colour(kind.colour));
    pen.fillStyle = colour("--faint");
    pen.textAlign = "right";
    for (let row = 0; row < view.rows; row += Math.max(1, roundStep(view.rows, height / 18)))
        pen.fillText(run.ranks[view.firstRow + row][0], -6, (row + 0.5) * lane + 4);
    return drawBoxes(plot, plot.shown, mark => {
        const top = (mark.row - view.firstRow) * lane;
        return mark.kind === MPI_IO ? [top, upper] : [top + upper, lane - gap - upper];
    }, mark => colours[mark.kind]);
}

/** @param {Plot} plot @returns {Describer} */
function drawOffsets(plot) {
    const drawn = plot.shown.filter(mark => mark.file === plot.view.file && mark.offset >= 0);
    const low = drawn.reduce((least, mark) => Math.min(least, mark.offset), Infinity);
    const high = drawn.reduce((most, mark) => Math.max(most, mark.offset + mark.reach), 0);
    const scale = plot.height / (high - low);
    for (const part of drawn.length ? [0, 0.5, 1] : []) drawLevel(plot, plot.height * (1 - part), sized(low + part * (high - low)));
    return drawBoxes(plot, drawn, mark => [plot.height - (mark.offset + mark.reach - low) * scale, mark.reach * scale],
        mark => `hsl(${(200 + mark.row * 137.5) % 360} 60% 52% / ${mark.calls > 1 ? 0.6 : 1})`);
}

/** @param {Plot} plot @param {number} x */
function phaseAt(plot, x) {
    return run.phases.findIndex(([start, end]) => x >= xOf(plot, start) - 3 && x <= xOf(plot, end) + 3);
}

/** @param {Plot} plot @returns {Describer} */
function drawPhases(plot) {
    const { pen, width, height } = plot;
    pen.textAlign = "center";
    run.phases.forEach(([start, end], index) => {
        const left = Math.max(0, xOf(plot, start)), right = Math.min(width, xOf(plot, end));
        if (right < left) return;
        pen.fillStyle = colour("--faint");
        pen.fillRect(left, 0, Math.max(2, right - left - 1), height);
        pen.fillStyle = colour("--paper");
        if (right - left > 24) pen.fillText(`${index + 1}`, (left + right) / 2, height - 4);
    });
    return x => {
        const index = phaseAt(plot, x);
        if (index < 0) return "";
        const [start, end, bytes, rate] = run.phases[index];
        return `phase ${index + 1}, at ${moment(start, 1e3)} for ${lasting(end - start)}\n${grouped(bytes)} bytes at ${sized(rate)}/s`;
    };
}

/** @type {Chart[]} */
const CHARTS = [
    { title: "Phases", hint: "click one to go there", height: 16, kinds: [], draw: drawPhases },
    { title: "Bandwidth", hint: "of all ranks, while they transfer", height: 120, kinds: [0, 1], draw: drawBandwidth },
    { title: "Calls under way", hint: "on average", height: 90, kinds: [0, 1, 2, 3, 4], draw: drawOccupancy },
    { title: "Ranks", hint: run.ranks.length > 32 ? "drag a box to see fewer" : "", zoomsRows: true,
        height: Math.min(320, 22 * run.ranks.length), kinds: hasMpiIo ? [0, 1, 2, 3, 4, 5] : [0, 1, 2, 3, 4], draw: drawRanks },
    { title: "Offsets", hint: "", height: 160, kinds: [], draw: drawOffsets },
];
