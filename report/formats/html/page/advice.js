// What to change, with the layouts before and after and the diff.
import { gain, profile, typeNumbers } from "./data.js";
import { adviceLink, commas, facts, fieldLink, h, typeLink } from "./dom.js";
import { drawLayouts } from "./layout.js";
import { sharingLink } from "./sharing.js";

/** @param {Advice} advice */
export function gainOf({ speedup: { value, low, high, basis } }) {
    return value !== undefined && [h("strong.good", `about ${gain(value)} as fast`),
                                   h("span.dim",
                                      ` (${gain(low)}–${gain(high)}, estimated by ${basis})`)];
}

/** @param {string} diff */
function drawDiff(diff) {
    const kind = (/** @type {string} */ line) => /^(---|\+\+\+|@@)/.test(line) ? ".dim" :
        line.startsWith("+") ? ".added" : line.startsWith("-") ? ".removed" : "";
    return h("pre.diff",
             diff.trimEnd().split("\n").map(line => h(`span${kind(line)}`, `${line}\n`)));
}

/** @param {Advice} advice @param {number} number */
function adviceOf(advice, number) {
    const type = profile.types[Number(typeNumbers.get(advice.type || ""))];
    return h("section", h("h2", adviceLink(number)), h("p", gainOf(advice)),
             h("p", advice.why), facts([
        ["Drawback", advice.drawbacks],
        ["Type", typeLink(advice.type)],
        ["Fields", commas(advice.fields.slice(0, 12).map(fieldLink))],
        ["Finding", advice.sharing !== undefined && sharingLink(advice.sharing)],
    ]), type && advice.structs.length > 0 && drawLayouts(type, advice),
    advice.remark && h("p.warning", advice.remark),
    advice.diff ? drawDiff(advice.diff) : advice.code && h("pre", advice.code));
}

/** @param {string} title @param {Verdict[]} verdicts */
export function verdictsOf(title, verdicts) {
    return verdicts.length > 0 && [h("h2", title), verdicts.slice(0, 20).map(({ target, why }) =>
        h("p", h("strong", typeLink(target)), `: ${why}`))];
}

/** @param {Route} route */
export function adviceView(route) {
    const index = profile.advice[Number(route.index)] && route.index;
    return [h("h1", "Advice"), !profile.advice.length && h("p", profile.summary[0]),
            profile.advice.map((advice, i) => (index === undefined || index === i) &&
                                              adviceOf(advice, i)),
            index === undefined && [verdictsOf("Costly, with no known fix", profile.unsolved),
                                    verdictsOf("Leave alone", profile.verdicts)]];
}
