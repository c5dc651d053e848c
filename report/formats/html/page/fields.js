// The lists of fields and types, and the page of each.
import { percent, place, profile, roughly, typeNumbers } from "./data.js";
import { adviceLink, bar, commas, facts, h, link, typeLink } from "./dom.js";
import { drawLayouts } from "./layout.js";
import { sharingLink } from "./sharing.js";
import { browser, table } from "./table.js";

/** @param {string} title @param {keyof Misses} key @returns {Column<number>} */
function missColumn(title, key) {
    const value = (/** @type {number} */ i) => profile.fields[i].estimated[key];
    return { title, value, cell: i => roughly(value(i)), minor: true };
}

/** @type {Column<number>[]} */
export const fieldColumns = [
    { title: "Share", value: i => profile.fields[i].share,
      cell: i => bar(profile.fields[i].share) },
    { title: "Field", value: i => profile.fields[i].name,
      cell: i => link(`fields/${i}`, profile.fields[i].name) },
    { title: "Level", minor: true,
      value: i => (profile.fields[i].served_from || "").toUpperCase().replace("PEER", "peer") },
    missColumn("L1 misses", "l1_misses"), missColumn("LLC misses", "llc_misses"),
    missColumn("TLB misses", "tlb_misses"), missColumn("HITM", "hitm"),
];

export function fieldsRemark() {
    const { share, estimated, served_from } = profile.provenance;
    return h("p.dim", `Share: of all memory cost, ${share}. Level: ${served_from}. ` +
                      `Misses: ${estimated}.`);
}

/** @param {Field} field */
function sourceLines(field) {
    /** @type {Map<string, Site & {share: number}>} */
    const lines = new Map();
    for (const site of field.sites.map(i => profile.sites[i])) {
        const key = `${site.function} ${place(site.source)}`;
        const line = lines.get(key) || { ...site, share: 0 };
        for (const part of site.parts)
            line.share += part.field === field.name ? part.share : 0;
        lines.set(key, line);
    }
    return lines.size > 0 && [h("h2", "Source lines"), table([
        { title: "Share", value: line => line.share, cell: line => bar(line.share) },
        { title: "Where", value: () => "", cell: line => [
            `${place(line.source)} `, h("span.dim", line.function),
            line.text && h("pre", line.text.trim())] },
    ], [...lines.values()].sort((a, b) => b.share - a.share).slice(0, 40))];
}

/** @param {Field} field @param {number} index */
function fieldPage(field, index) {
    const type = profile.types[Number(typeNumbers.get(field.type || ""))];
    /** @param {{fields: string[]}[]} list @param {(i: number) => Node} linkTo */
    const about = (list, linkTo) =>
        commas(list.flatMap(({ fields }, i) => fields.includes(field.name) ? linkTo(i) : []));
    return [h("h1", field.name), table(fieldColumns, [index]), fieldsRemark(), facts([
        ["Holds", `${field.element_type || "bytes"}; ${field.size} B at offset ${field.offset}`],
        ["In", typeLink(field.type)],
        ["Declared", place(field.declared)],
        ["Writing", `${percent(field.write_share)} of the memory cost`],
        ["Callers", field.share > 0 && link(`flame?field=${index}`, "in the flame graph")],
        ["Sharing", about(profile.sharing, sharingLink)],
        ["Advice", about(profile.advice, adviceLink)],
    ]), sourceLines(field), type && drawLayouts(type)];
}

/** @param {Route} route */
export function fieldsView(route) {
    if (route.index !== undefined && profile.fields[route.index])
        return fieldPage(profile.fields[route.index], route.index);
    return [h("h1", "Fields"), fieldsRemark(),
            browser(route, "fields", fieldColumns, [...profile.fields.keys()])];
}

/** @param {Type} type */
function typePage(type) {
    const advice = profile.advice.filter(each => each.type === type.name);
    const fields = [...profile.fields.keys()].filter(i => profile.fields[i].type === type.name);
    return [h("h1", type.name), facts([
        ["Cost", `${percent(type.share)} of the memory cost (${profile.provenance.share})`],
        ["Size", `${type.size} B, aligned to ${type.align}`],
        ["Declared", place(type.declared)],
        ["Advice", commas(advice.map(each => adviceLink(profile.advice.indexOf(each))))],
    ]), drawLayouts(type, advice.find(each => each.structs.length > 0)),
    h("h2", "Fields"), table(fieldColumns, fields.slice(0, 200)), fieldsRemark()];
}

/** @param {Route} route */
export function typesView(route) {
    const { types } = profile;
    if (route.index !== undefined && types[route.index])
        return typePage(types[route.index]);
    return [h("h1", "Types"), h("p.dim", `Share: of all memory cost, ${profile.provenance.share}.`),
            browser(route, "types", [
                { title: "Share", value: i => types[i].share, cell: i => bar(types[i].share) },
                { title: "Type", value: i => types[i].name,
                  cell: i => link(`types/${i}`, types[i].name) },
                { title: "Bytes", value: i => types[i].size },
                { title: "Declared", value: i => place(types[i].declared), minor: true },
            ], [...types.keys()])];
}
