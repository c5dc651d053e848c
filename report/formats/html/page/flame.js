// The flame graph, from each thread's start at the top down to the fields.
import { percent, profile } from "./data.js";
import { fieldLink, fill, h, link, searchBox } from "./dom.js";
import { sharingLink } from "./sharing.js";

const ROW_PIXELS = 22, NARROWEST = 0.002;

/** @param {Branch} parent @param {string} name @param {number} [field] */
function childOf(parent, name, field) {
    const key = `${field} ${name}`;
    const child = parent.children.get(key) ||
                  { name, field, share: 0, parent, children: new Map() };
    parent.children.set(key, child);
    return child;
}

/**
 * A URL names a branch by the number of a call in it.
 * @param {URLSearchParams} query
 */
function grow(query) {
    /** @type {Branch} */
    const root = { name: "all", share: 0, children: new Map() };
    /** @type {Branch[]} */
    const ofCall = [];
    for (const [caller, frame] of profile.calls)
        ofCall.push(childOf(ofCall[caller] || root,
                            frame < 0 ? "(cut: callers unknown)" : profile.functions[frame]));
    for (const [call, field, sharing, share] of profile.stacks) {
        if (Object.entries({ field, sharing }).some(([key, value]) =>
            query.has(key) && Number(query.get(key)) !== value))
            continue;
        /** @type {Branch | undefined} */
        let at = childOf(ofCall[call], field < 0 ? "(unnamed)" : profile.fields[field].name, field);
        for (; at; at = at.parent)
            at.share += share;
    }
    return { root, ofCall };
}

/**
 * Arrow keys go to the nearest block that way.
 * @param {KeyboardEvent} event
 */
function moveFocus(event) {
    const step = { ArrowUp: [0, -1], ArrowDown: [0, 1], ArrowLeft: [-1, 0], ArrowRight: [1, 0] }[
        event.key];
    const from = event.target;
    if (!step || event.altKey || !(from instanceof HTMLElement) || !from.parentElement)
        return;
    const left = (/** @type {HTMLElement} */ block) => parseFloat(block.style.left);
    const row = [...from.parentElement.querySelectorAll("a")]
        .filter(block => block.offsetTop === from.offsetTop + step[1] * ROW_PIXELS);
    const next = step[0] ? row[row.findIndex(block => block === from) + step[0]]
                         : row.filter(block => left(block) <= left(from)).pop();
    event.preventDefault();
    if (next)
        next.focus();
}

/** @param {Route} route @param {ReturnType<typeof grow>} tree */
function drawFlame(route, { root, ofCall }) {
    const numbers = new Map(ofCall.map((branch, i) => [branch, i]));
    const needle = (route.query.get("q") || "").toLowerCase();
    const graph = h("div.flame");
    let rows = 0;

    /** @param {Branch} branch @param {number} depth @param {number} left @param {number} width */
    function put(branch, depth, left, width) {
        const isField = branch.field !== undefined;
        const own = isField ? branch.field : numbers.get(branch);
        const block = link(isField && Number(own) >= 0 ? `fields/${own}` :
            `flame${isField || own === undefined ? "" : `/${own}`}?${route.query}`, branch.name);
        const matches = needle && branch.name.toLowerCase().includes(needle);
        block.className = matches ? "match" : isField ? "hot" : "call";
        block.style.left = `${100 * left}%`;
        block.style.width = `${100 * width}%`;
        block.style.top = `${depth * ROW_PIXELS}px`;
        rows = Math.max(rows, depth + 1);
        graph.append(fill(block, { title: `${branch.name}: ${percent(branch.share)}`,
                                   tabindex: depth ? -1 : 0 }, []));
    }

    /** @param {Branch} branch @param {number} depth @param {number} left */
    function putBelow(branch, depth, left) {
        put(branch, depth, left, branch.share / top.share);
        for (const child of [...branch.children.values()].sort((a, b) => b.share - a.share)) {
            if (child.share / top.share >= NARROWEST && depth < 600)
                putBelow(child, depth + 1, left);
            left += child.share / top.share;
        }
    }

    const chosen = ofCall[route.index === undefined ? -1 : route.index];
    const top = chosen && chosen.share ? chosen : root;
    const above = [];
    for (let at = top.parent; at; at = at.parent)
        above.unshift(at);
    above.forEach((branch, depth) => put(branch, depth, 0, 1));
    putBelow(top, above.length, 0);
    graph.style.height = `${rows * ROW_PIXELS}px`;
    graph.addEventListener("keydown", moveFocus);
    return graph;
}

/** @param {Route} route */
export function flameView(route) {
    const tree = grow(route.query), holder = h("div");
    const field = profile.fields[Number(route.query.get("field") || NaN)];
    const sharing = Number(route.query.get("sharing") || NaN);
    const only = field ? fieldLink(field.name) : profile.sharing[sharing] && sharingLink(sharing);
    const draw = () => holder.replaceChildren(
        tree.root.share ? drawFlame(route, tree) : h("p", "No cost was found on a stack here."));
    draw();
    return [h("h1", "Flame graph"),
            only && h("p", "Only ", only, ". ", link("flame", "Show everything")),
            h("p.dim", `Width is the ${profile.calls_remark.replace(":", "")}. ` +
                       "Choose a function to zoom in; the arrow keys move."),
            searchBox(route, "Mark functions and fields", draw), holder];
}
