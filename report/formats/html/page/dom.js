// Builds elements. A string becomes a text node, so no name can become markup.
import { fieldNumbers, percent, profile, typeNumbers } from "./data.js";

/**
 * @template {Element} E
 * @param {E} parent @param {Record<string, string | number>} attributes @param {Content} content
 */
export function fill(parent, attributes, content) {
    for (const [name, value] of Object.entries(attributes))
        parent.setAttribute(name, String(value));
    if (Array.isArray(content))
        content.forEach(part => fill(parent, {}, part));
    else if (content)
        parent.append(content);
    return parent;
}

/**
 * "p.dim" is a p of the class dim.
 * @param {string} selector @param {Content[]} content
 */
export function h(selector, ...content) {
    const [tag, ...classes] = selector.split(".");
    const attributes = classes.length ? { class: classes.join(" ") } : Object();
    return fill(document.createElement(tag), attributes, content);
}

/**
 * @param {string} tag @param {Record<string, string | number>} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes, ...content) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, content);
}

/** @param {string} route @param {Content[]} content */
export function link(route, ...content) {
    return fill(h("a"), { href: `#${route}` }, content);
}

/** @param {string | undefined} name */
export function fieldLink(name) {
    const number = fieldNumbers.get(name || "");
    return number === undefined ? name || "(unnamed)" : link(`fields/${number}`, name);
}

/** @param {string | undefined} name */
export function typeLink(name) {
    const number = typeNumbers.get(name || "");
    return number === undefined ? name : link(`types/${number}`, name);
}

/** @param {number} number */
export function adviceLink(number) {
    const advice = profile.advice[number];
    return link(`advice/${number}`, `${number + 1}. ${advice.kind} ${advice.target}`);
}

/** @param {Content[]} items */
export function commas(items) {
    return items.map((item, i) => [i > 0 && ", ", item]);
}

/** @param {number} share */
export function bar(share) {
    const inner = h("i");
    inner.style.width = percent(Math.max(share, 0.001));
    return h("span.share", h("span", percent(share)), h("span.bar", inner));
}

/**
 * Those with no content are left out.
 * @param {[string, Content][]} pairs
 */
export function facts(pairs) {
    return h("dl", pairs.filter(([, value]) => value && !(Array.isArray(value) && !value.length))
        .map(([name, value]) => [h("dt", name), h("dd", value)]));
}

/**
 * Keeps a choice in the URL, with no new step for Back.
 * @param {Route} route
 */
export function remember(route) {
    const query = String(route.query);
    history.replaceState(history.state, "", location.hash.split("?")[0] + (query && `?${query}`) ||
                         "#");
}

/** @param {Route} route @param {string} label @param {() => void} redraw */
export function searchBox(route, label, redraw) {
    const attributes = { type: "search", placeholder: label, "aria-label": label,
                         value: route.query.get("q") || "" };
    const box = fill(document.createElement("input"), attributes, []);
    box.addEventListener("input", () => {
        route.query.set("q", box.value);
        remember(route);
        redraw();
    });
    return box;
}
