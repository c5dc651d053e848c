// Tables. A long one shows a page at a time, and is searched and sorted in memory.
import { fill, h, remember, searchBox } from "./dom.js";

const PAGE_ROWS = 200;

/** @template Row @param {Column<Row>} column @param {Row | undefined} sample */
function classesOf(column, sample) {
    const isFigure = sample !== undefined && typeof column.value(sample) !== "string";
    return (column.minor ? ".minor" : "") + (isFigure ? ".figure" : "");
}

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows @param {Content[]} [titles] */
export function table(columns, rows, titles = columns.map(column => column.title)) {
    const classes = columns.map(column => classesOf(column, rows[0]));
    const cells = (/** @type {Row} */ row) => columns.map((column, i) => {
        const value = column.value(row);
        return h(`td${classes[i]}`,
                 column.cell ? column.cell(row) : value !== undefined && String(value));
    });
    return h("table", h("thead", h("tr", titles.map((title, i) => h(`th${classes[i]}`, title)))),
             h("tbody", rows.map(row => h("tr", cells(row)))));
}

/**
 * Figures go from the highest, and texts from the lowest.
 * @template Row @param {Row[]} rows @param {Column<Row>} column @param {number} direction
 */
function sorted(rows, column, direction) {
    const keyed = rows.map(row => ({ row, key: column.value(row) }));
    keyed.sort(({ key: a }, { key: b }) => {
        if (a === undefined || b === undefined)
            return Number(a === undefined) - Number(b === undefined);
        return direction * (typeof a === "string" ? 1 : -1) * (a < b ? -1 : Number(a > b));
    });
    return keyed.map(({ row }) => row);
}

/**
 * @template Row
 * @param {Route} route @param {string} noun @param {Column<Row>[]} columns @param {Row[]} all
 */
export function browser(route, noun, columns, all) {
    const holder = h("div");
    const order = () => Number(route.query.get("sort")) || 1;

    /** @param {string} key @param {number} value @param {string} focus */
    function choose(key, value, focus) {
        route.query.set(key, String(value));
        remember(route);
        draw();
        const chosen = holder.querySelector(focus);
        if (chosen instanceof HTMLElement)
            chosen.focus();
    }

    /** @param {Column<Row>} column @param {number} i */
    function title(column, i) {
        const arrow = order() === i + 1 ? " ▾" : order() === -i - 1 ? " ▴" : "";
        const button = fill(h("button", column.title + arrow), { "data-column": i }, []);
        button.onclick = () =>
            choose("sort", order() === i + 1 ? -i - 1 : i + 1, `[data-column="${i}"]`);
        return button;
    }

    function draw() {
        const needle = (route.query.get("q") || "").toLowerCase();
        const found = all.filter(row => !needle || columns.some(column => {
            const value = column.value(row);
            return typeof value === "string" && value.toLowerCase().includes(needle);
        }));
        const most = Number(route.query.get("rows")) || PAGE_ROWS;
        const rows =
            sorted(found, columns[Math.abs(order()) - 1] || columns[0], Math.sign(order()));
        const more = h("button.more", "Show more");
        more.onclick = () => choose("rows", most * 2, ".more");
        holder.replaceChildren(
            table(columns, rows.slice(0, most), columns.map(title)),
            fill(h("p.dim"), { role: "status" },
                 [`${Math.min(most, rows.length)} of ${rows.length} ${noun} `,
                  rows.length > most && more]));
    }

    draw();
    return [searchBox(route, `Search the ${noun}`, draw), holder];
}
