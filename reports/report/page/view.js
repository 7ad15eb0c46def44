// The charts' common view: dragging zooms, and a click on a phase, a finding or a slow call goes there.

const SHORTEST_VIEW = 100;
const LEAST_DRAG = 4;

/** @type {View} */
const wholeView = { from: run.from, to: Math.max(run.to, run.from + SHORTEST_VIEW), firstRow: 0, rows: run.ranks.length,
    file: fileRows.length ? readFile(fileRows[0]).index : -1 };
const views = [wholeView];
const presentView = () => views[views.length - 1];
const tip = Object.assign(addElement(document.body, "div"), { id: "tip", hidden: true });

const panels = CHARTS.map(chart => {
    const figure = addElement(byId("charts"), "figure");
    const caption = addElement(figure, "figcaption", `${chart.title} `);
    const hint = addElement(caption, "span", chart.hint);
    for (const kind of chart.kinds) {
        const key = addElement(caption, "span");
        addElement(key, "i").style.background = `var(${KINDS[kind].colour})`;
        key.append(KINDS[kind].name);
    }
    const canvas = addElement(figure, "canvas");
    canvas.style.height = `${TOP + chart.height + BOTTOM}px`;
    canvas.setAttribute("aria-label", chart.title);
    return { chart, figure, hint, canvas, plot: /** @type {Plot | undefined} */ (undefined),
        describe: /** @type {Describer} */ (() => "") };
});

/** @param {View} view @param {Mark[]} shown @param {number} width */
function stateResolution(view, shown, width) {
    const step = (view.to - view.from) / width;
    const merged = shown.reduce((most, mark) => Math.max(most, mark.calls > 1 ? run.ranks[mark.row][1] : 0), 0);
    byId("resolution").textContent = `Drag to zoom. From ${moment(view.from, step)} to ${moment(view.to, step)}; a pixel is ${lasting(step)}. `
        + (merged ? `Calls within ${lasting(merged)} of each other may be merged; a report with --from and --to shows more.`
            : "Every call is drawn on its own.");
}

function drawAll() {
    const view = presentView();
    const shown = marks.filter(mark => mark.end > view.from && mark.start < view.to
        && mark.row >= view.firstRow && mark.row < view.firstRow + view.rows);
    const width = Math.max(50, panels[0].canvas.clientWidth - LEFT);
    for (const panel of panels) {
        const { canvas, chart } = panel;
        canvas.width = (LEFT + width) * devicePixelRatio;
        canvas.height = (TOP + chart.height + BOTTOM) * devicePixelRatio;
        const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
        pen.scale(devicePixelRatio, devicePixelRatio);
        pen.translate(LEFT, TOP);
        pen.font = "11px sans-serif";
        panel.plot = { pen, width, height: chart.height, view, shown };
        drawTimeAxis(panel.plot);
        panel.describe = chart.draw(panel.plot);
    }
    const file = view.file === wholeView.file ? fileRows.slice(0, 1).map(readFile)[0] : allFiles().get(view.file);
    panels[panels.length - 1].hint.textContent = file ? `a colour for each rank, in ${file.path}` : "";
    stateResolution(view, shown, width);
}

/** @param {Partial<View>} change */
function goTo(change) {
    const view = { ...presentView(), ...change };
    views.push({ ...view, to: Math.max(view.to, view.from + SHORTEST_VIEW) });
    drawAll();
}

/** @param {number} from @param {number} to @param {number} [file] */
function showTime(from, to, file) {
    const margin = (to - from) / 25;
    goTo({ ...wholeView, from: Math.max(0, from - margin), to: to + margin,
        file: file !== undefined && allFiles().has(file) ? file : presentView().file });
    byId("charts").scrollIntoView();
}

/** @param {typeof panels[0]} panel @param {MouseEvent} event */
function pointOf({ canvas, chart, plot }, event) {
    const box = canvas.getBoundingClientRect();
    return { x: Math.max(0, Math.min(plot?.width ?? 0, event.clientX - box.left - LEFT)),
        y: Math.max(0, Math.min(chart.height, event.clientY - box.top - TOP)) };
}

/** @param {string} text @param {MouseEvent} event */
function showTip(text, event) {
    tip.textContent = text;
    tip.hidden = !text;
    tip.style.left = "0";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20))}px`;
    tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight)}px`;
}

/** @typedef {{x: number, y: number}} Point */

/** @param {typeof panels[0]} panel @param {Point} start @param {Point} end */
function endDrag({ chart, plot }, start, end) {
    if (!plot) return;
    if (Math.abs(end.x - start.x) < LEAST_DRAG) {
        const phase = chart.draw === drawPhases ? run.phases[phaseAt(plot, end.x)] : undefined;
        if (phase) showTime(phase[0], phase[1]);
        return;
    }
    const [from, to] = [start.x, end.x].sort((a, b) => a - b).map(x => timeAt(plot, x));
    const [top, bottom] = [start.y, end.y].sort((a, b) => a - b).map(y => y / chart.height * plot.view.rows);
    const picksRows = chart.zoomsRows && plot.view.rows > 32 && Math.abs(end.y - start.y) > 4 * LEAST_DRAG;
    goTo({ from, to, ...(picksRows && { firstRow: plot.view.firstRow + Math.floor(top), rows: Math.ceil(bottom) - Math.floor(top) }) });
}

for (const panel of panels) {
    const band = Object.assign(addElement(panel.figure, "div"), { className: "drag", hidden: true });
    /** @type {Point | undefined} */
    let start;
    panel.canvas.addEventListener("pointerdown", event => {
        start = pointOf(panel, event);
        event.preventDefault();
    });
    panel.canvas.addEventListener("pointermove", event => {
        const { x, y } = pointOf(panel, event);
        showTip(start ? "" : panel.describe(x, y), event);
    });
    panel.canvas.addEventListener("pointerleave", () => { tip.hidden = true; });
    panel.canvas.addEventListener("dblclick", () => goTo({ ...wholeView, file: presentView().file }));
    addEventListener("pointermove", event => {
        if (!start) return;
        const { x } = pointOf(panel, event);
        band.hidden = false;
        Object.assign(band.style, { left: `${LEFT + Math.min(x, start.x)}px`, width: `${Math.abs(x - start.x)}px`,
            bottom: `${BOTTOM}px`, height: `${panel.chart.height}px` });
    });
    addEventListener("pointerup", event => {
        if (start) endDrag(panel, start, pointOf(panel, event));
        start = undefined;
        band.hidden = true;
    });
}

byId("whole").addEventListener("click", () => goTo({ ...wholeView, file: presentView().file }));
byId("back").addEventListener("click", () => {
    if (views.length > 1) views.pop();
    drawAll();
});
for (const event of ["resize", "beforeprint", "afterprint"]) addEventListener(event, drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
