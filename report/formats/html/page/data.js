// The profile, and how its figures are written.

/** @type {Profile} */
export const profile = JSON.parse(String(document.querySelectorAll("#profile")[0].textContent));

/** @param {{name: string}[]} list */
function byName(list) {
    return new Map(list.map((item, i) => /** @type {const} */ ([item.name, i])).reverse());
}

export const fieldNumbers = byName(profile.fields);
export const typeNumbers = byName(profile.types);

/** @param {number} share */
export function percent(share) {
    return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(share ? 1 : 0)}%`;
}

/** @param {number} seconds */
export function duration(seconds) {
    const [scale, unit] = seconds >= 1 ? [1, "s"] : seconds >= 1e-3 ? [1e3, "ms"] : [1e6, "µs"];
    return `${Number((seconds * scale).toPrecision(3))} ${unit}`;
}

/**
 * To two digits.
 * @param {number | undefined} count
 */
export function roughly(count) {
    if (count === undefined)
        return "";
    const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 4);
    return Number((count / 1000 ** power).toPrecision(2)) + ["", "k", "M", "G", "T"][power];
}

/** @param {Source | undefined} source */
export function place(source) {
    return source ? source.file.replace(/.*\//, "") + (source.line ? `:${source.line}` : "") : "";
}

/** @param {number} ratio */
export function gain(ratio) {
    return `${ratio.toFixed(ratio < 1.195 ? 2 : 1)}×`;
}
