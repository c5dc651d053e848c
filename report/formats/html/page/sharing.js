// Contended lines, each drawn by thread and byte.
import { percent, place, profile } from "./data.js";
import { adviceLink, bar, commas, facts, fieldLink, fill, h, link } from "./dom.js";
import { over } from "./layout.js";
import { table } from "./table.js";

const SIDES_MAX = 32;

/** @param {number} number */
export function sharingLink(number) {
    const { kind, fields, line } = profile.sharing[number];
    return link(`sharing/${number}`, `${kind} sharing of ${fields.join(", ") || `line ${line}`}`);
}

/** @param {Party} party */
function sideOf(party) {
    return party.task ? `task ${party.task}` : `${party.thread || "thread"} ${party.tid}`;
}

/** @param {Party[]} parties */
function drawSides(parties) {
    const sides = [...new Set(parties.map(sideOf))].slice(0, SIDES_MAX);
    const size = profile.run.line_size;
    const block = (/** @type {Party} */ { role, field = "", offset, size }) => over(
        fill(h(`span.block.${role === "writer" ? "hot" : "warm"}`, field.replace(/^[^.]*\./, "")),
             { title: `${field}: ${role}, bytes ${offset} to ${offset + size - 1}` }, []),
        [offset, offset + size]);
    const ticks = [0, 1, 2, 3, 4, 5, 6, 7].map(i => i * size / 8)
        .map(byte => over(h("span.tick.dim", String(byte)), [byte, byte + size / 8]));
    return [h("figure.sides", h("div.line", h("span.dim", "byte"), h("div.bytes.ruler", ticks)),
              sides.map(side => h("div.line", h("span", side), h(
                  "div.bytes", parties.filter(party => sideOf(party) === side).map(block))))),
            h("p.legend", h("span", h("i.hot"), "writes"), h("span", h("i.warm"), "only reads"))];
}

/** @param {Sharing} finding @param {number} number */
function findingOf(finding, number) {
    const where = (/** @type {Party} */ { site }) =>
        site === undefined ? "" : `${profile.sites[site].function || ""} ` +
                                  place(profile.sites[site].source);
    const advice =
        profile.advice.flatMap((each, i) => each.sharing === number ? adviceLink(i) : []);
    return h("section", h("h2", sharingLink(number)), facts([
        ["Cost", `${percent(finding.share)} of the memory cost ` +
                 `(${finding.provenance || profile.provenance.share}), on ${finding.lines} ` +
                 `line${finding.lines === 1 ? "" : "s"}; ` +
                 `${finding.confirmed ? "" : "un"}confirmed`],
        ["Fields", commas(finding.fields.map(fieldLink))],
        ["When", finding.periods && link("time", finding.periods.map(
            ([from, to]) => `${from.toFixed(2)} to ${to.toFixed(2)} s`).join(", "))],
        ["Callers", link(`flame?sharing=${number}`, "in the flame graph")],
        ["Advice", commas(advice)],
    ]), drawSides(finding.parties), table([
        { title: "Share", value: party => party.share, cell: party => bar(party.share) },
        { title: "Who", value: sideOf },
        { title: "Access", value: party => party.access || "", minor: true },
        { title: "Field", value: party => party.field || "",
          cell: party => fieldLink(party.field) },
        { title: "Where", value: where, minor: true },
    ], finding.parties.slice(0, SIDES_MAX)));
}

/** @param {Route} route */
export function sharingView(route) {
    const { seen, why } = profile.coverage.sharing;
    const chosen = profile.sharing.flatMap((finding, i) =>
        route.index === i || (route.index === undefined && i < 50) ? findingOf(finding, i) : []);
    return [h("h1", "Sharing"),
            seen !== "all" ? h("p.warning", `Some may have gone unseen: ${why}.`)
                           : !profile.sharing.length && h("p", "None was found."),
            chosen,
            route.index === undefined && profile.suspects.length > 0 && [
                h("h2", "Suspects that made no finding"),
                facts(profile.suspects.map(({ fields, why }) =>
                    [fields.join(", ") || "(unnamed)", why]))]];
}
