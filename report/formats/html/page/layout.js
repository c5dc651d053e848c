// Draws a struct over its cache lines.
import { percent, profile } from "./data.js";
import { fill, h } from "./dom.js";

const ROWS_MAX = 48;

/**
 * A block over some bytes of a line.
 * @param {HTMLElement} block @param {number[]} bytes
 */
export function over(block, [from, to]) {
    block.style.left = `${100 * from / profile.run.line_size}%`;
    block.style.width = `${100 * (to - from) / profile.run.line_size}%`;
    return block;
}

/**
 * The lines in which a member starts or ends.
 * @param {Layout} layout
 */
function tellingLines(layout) {
    const ends = layout.members.flatMap(({ offset, size }) => [offset, offset + size - 1]);
    const lines = [0, layout.size - 1, ...ends].filter(byte => byte >= 0)
        .map(byte => Math.floor(byte / profile.run.line_size));
    return [...new Set(lines)].sort((a, b) => a - b);
}

/** @param {Layout} layout @param {number} line @param {Map<string, Member>} costs */
function lineOf(layout, line, costs) {
    const start = line * profile.run.line_size;
    const end = Math.min(start + profile.run.line_size, layout.size);
    const members = layout.members.filter(m => m.offset < end && m.offset + m.size > start);
    const blocks = members.map(({ name, offset, size }) => {
        const { heat = "cold", share = 0 } = costs.get(name) || {};
        const title = `${name}: ${size} B at ${offset}, ${heat}, ${percent(share)}`;
        return over(fill(h(`span.block.${heat}`, name), { title }, []),
                    [Math.max(offset, start) - start, Math.min(offset + size, end) - start]);
    });
    return h("div.line", h("span.dim", String(start)),
             h("div.bytes", over(h("span.block.hole"), [0, end - start]), blocks));
}

/**
 * `type` gives each member's heat.
 * @param {string} label @param {Layout} layout @param {Type} type
 */
export function drawLayout(label, layout, type) {
    const costs = new Map(type.members.map(member => [member.name, member]));
    const lines = tellingLines(layout);
    const rows = lines.slice(0, ROWS_MAX).map((line, i) => [
        i > 0 && line > lines[i - 1] + 1 && h("div.gap.dim", `⋮ ${line - lines[i - 1] - 1} more`),
        lineOf(layout, line, costs)]);
    return h("figure", h("figcaption", h("span.dim", `${label} `), layout.name,
                         h("span.dim", ` ${layout.size} B`)),
             rows, lines.length > ROWS_MAX && h("div.gap.dim", "⋮ the rest is left out"));
}

/**
 * As it is, beside what the advice makes of it.
 * @param {Type} type @param {Advice} [advice]
 */
export function drawLayouts(type, advice) {
    const proposed = advice ? advice.structs : [];
    return [h("div.beside", drawLayout("now", type, type),
              proposed.length > 0 &&
                  h("div", proposed.slice(0, 8).map(part => drawLayout("new", part, type)))),
            h("p.legend",
              ["hot", "warm", "cold", "hole"].map(heat => h("span", h(`i.${heat}`), heat)),
              h("span.dim", `Each row is a cache line of ${profile.run.line_size} B.`))];
}
