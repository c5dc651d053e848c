// The timeline, and the program's own frames.
import { duration, percent, profile, roughly } from "./data.js";
import { bar, commas, facts, fieldLink, h, link, svg } from "./dom.js";
import { sharingLink } from "./sharing.js";
import { table } from "./table.js";

const SERIES = 7, THREADS_MAX = 12;

/**
 * It is 100 units high and wide.
 * @param {string} kind @param {Content} shapes
 */
function chart(kind, shapes) {
    return svg("svg", { class: kind, viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shapes);
}

/** @param {number} from @param {number} to */
function axis(from, to) {
    return h("div.axis.dim", [0, 1, 2, 3, 4].map(i =>
        h("span", `${Number((from + i * (to - from) / 4).toPrecision(3))} s`)));
}

/** @param {Slice} slice @param {string} kind @param {number} low @param {number} high */
function column(slice, kind, low, high) {
    const { from } = profile.timeline[0], { to } = profile.timeline[profile.timeline.length - 1];
    return svg("rect", { class: kind, x: 100 * (slice.from - from) / (to - from), y: 100 - high,
                         width: 100 * (slice.to - slice.from) / (to - from), height: high - low });
}

/** @param {Route} route @param {string[]} names @param {number} most */
function stackedFields(route, names, most) {
    return chart("tall", profile.timeline.map((slice, i) => {
        const parts = new Map(Object.entries(slice.fields)), scale = 100 * slice.share / most;
        const title = `${slice.from} to ${slice.to} s: ${percent(slice.share)}`;
        let low = 0;
        const blocks = names.map((name, series) =>
            column(slice, `series${series}`, low, low += scale * (parts.get(name) || 0)));
        return svg("a", { href: `#time/${i}`, "aria-label": title }, svg("title", {}, title),
                   column(slice, "rest", 0, scale), blocks,
                   column(slice, i === route.index ? "chosen" : "clear", 0, 100));
    }));
}

/** @param {Content} label @param {string} kind @param {(slice: Slice) => number} strength */
function strip(label, kind, strength) {
    return [h("div.label", label), chart("strip", profile.timeline.map(slice => {
        const block = column(slice, kind, 0, 100);
        block.style.opacity = String(strength(slice));
        return block;
    }))];
}

function threadStrips() {
    /** @type {Map<number, {name: string, share: number}>} */
    const threads = new Map();
    for (const slice of profile.timeline)
        for (const { tid, thread = "thread", share } of slice.threads) {
            const sum = threads.get(tid) || { name: `${thread} ${tid}`, share: 0 };
            threads.set(tid, { ...sum, share: sum.share + share * slice.share });
        }
    const most = Math.max(...profile.timeline.flatMap(({ share, threads }) =>
        threads.map(thread => thread.share * share)));
    return [...threads].sort((a, b) => b[1].share - a[1].share).slice(0, THREADS_MAX)
        .map(([tid, { name }]) => strip(name, "series0", ({ share, threads }) =>
            (threads.find(thread => thread.tid === tid) || { share: 0 }).share * share / most));
}

/** @param {Slice} slice */
function sliceDetail(slice) {
    return h("section", h("h2", `${slice.from} to ${slice.to} s`), facts([
        ["Cost", `${percent(slice.share)} of the run's memory cost`],
        ["Sharing", commas(slice.sharing.map(sharingLink))],
        ["Threads", slice.threads.map(({ tid, thread = "thread", share }) =>
            `${thread} ${tid}: ${percent(share)}`).join(", ")],
    ]), table([
        { title: "Of the slice", value: ([, share]) => share, cell: ([, share]) => bar(share) },
        { title: "Field", value: ([name]) => name, cell: ([name]) => fieldLink(name) },
    ], Object.entries(slice.fields).sort((a, b) => b[1] - a[1])));
}

/** @param {Route} route */
export function timeView(route) {
    const slices = profile.timeline;
    if (!slices.length)
        return [h("h1", "Timeline"), h("p", "There is none: it needs the timer or the hardware.")];
    const names = profile.fields.filter(field => field.share > 0).slice(0, SERIES)
        .map(field => field.name);
    const last = slices[slices.length - 1];
    const phases = [...new Set(slices.map(slice => slice.phase))].map(phase => {
        const own = slices.filter(slice => slice.phase === phase);
        return strip([`Phase ${phase + 1} `,
                      h("code.dim", `--time ${own[0].from},${own[own.length - 1].to}`)],
                     "rest", slice => Number(slice.phase === phase));
    });
    return [h("h1", "Timeline"),
            h("p.dim",
              "Height is the memory cost in each slice, measured. Choose one for its fields."),
            stackedFields(route, names, Math.max(...slices.map(slice => slice.share)) || 1),
            axis(slices[0].from, last.to),
            h("p.legend", names.map((name, i) => h("span", h(`i.series${i}`), fieldLink(name))),
              h("span", h("i.rest"), "others")),
            route.index !== undefined && slices[route.index] && sliceDetail(slices[route.index]),
            phases.length > 1 && [h("h2", "Phases"), phases],
            profile.sharing.length > 0 && [h("h2", "Sharing"), profile.sharing.slice(0, THREADS_MAX)
                .map((_, i) => strip(sharingLink(i), "bad", s => Number(s.sharing.includes(i))))],
            h("h2", "Threads"), threadStrips()];
}

/** @param {Frames} frames */
function frameChart({ median, slowest }) {
    const all = profile.outline, most = slowest[0].seconds, width = 100 / all.length;
    return [chart("tall", [all.map(({ number, seconds }, i) => svg(
        "rect", { class: seconds > 1.5 * median ? "bad" : "series0", x: i * width, width,
                  y: 100 - 100 * seconds / most, height: 100 * seconds / most },
        svg("title", {}, `frame ${number}: ${duration(seconds)}`)))]),
            h("div.axis.dim", h("span", `frame ${all[0].number}`),
              h("span", `the top is ${duration(most)}`),
              h("span", `frame ${all[all.length - 1].number}`))];
}

/** @param {string} title @param {FrameField[]} fields */
function dearerFields(title, fields) {
    const cost = (/** @type {number} */ weight) =>
        profile.source === "timer" ? duration(weight / 1e9) : `${roughly(weight)} cycles`;
    if (!fields.length)
        return h("p", "No field clearly costs more there than in a usual frame.");
    return table([
        { title: "Field", value: field => field.name, cell: field => fieldLink(field.name) },
        { title, value: field => field.weight, cell: field => cost(field.weight) },
        { title: "In a usual one", value: f => f.usual_weight, cell: f => cost(f.usual_weight) },
    ], fields);
}

/** @param {Route} route */
export function framesView(route) {
    const { frames, timeline } = profile;
    if (!frames)
        return [h("h1", "Frames"), h("p", "There are none. Record with ",
                                     h("code", "--frame FUNCTION"), " to mark them.")];
    const chosen = route.index !== undefined && frames.slowest[route.index];
    const slice = (/** @type {Frame} */ frame) => timeline.findIndex(({ to }) => frame.from < to);
    return [h("h1", "Frames"),
            h("p", `${frames.count} frames of `, h("code", frames.function),
              `: median ${duration(frames.median)}, p99 ${duration(frames.p99)}; ` +
              `${frames.slow_count} took over 1.5 times the median (measured).`),
            frameChart(frames),
            chosen ? [h("h2", `Frame ${chosen.number}`),
                      dearerFields("In this frame", chosen.fields)]
                   : frames.slow_count > 0 && [h("h2", "What costs more in the slow ones"),
                                               dearerFields("In a slow frame", frames.slow_fields)],
            h("h2", "The slowest"), table([
                { title: "Frame", value: frame => frame.number, cell: frame =>
                    link(`frames/${frames.slowest.indexOf(frame)}`, String(frame.number)) },
                { title: "At", value: frame => frame.from, minor: true, cell: frame =>
                    link(`time/${slice(frame)}`, `${frame.from.toFixed(3)} s`) },
                { title: "Took", value: f => f.seconds, cell: f => duration(f.seconds) },
                { title: "On a CPU", value: frame => frame.cpu_seconds, minor: true,
                  cell: ({ cpu_seconds }) => cpu_seconds !== undefined && duration(cpu_seconds) },
                { title: "Costs more than usual", value: () => "", cell: ({ fields }) =>
                    commas(fields.slice(0, 3).map(field => fieldLink(field.name))) },
            ], frames.slowest)];
}
