// The frame around the views. The URL's fragment says which is shown: #fields/3 or #fields?q=pos.
import { adviceView, gainOf, verdictsOf } from "./advice.js";
import { duration, profile } from "./data.js";
import { adviceLink, fill, h, link } from "./dom.js";
import { fieldColumns, fieldsRemark, fieldsView, typesView } from "./fields.js";
import { flameView } from "./flame.js";
import { sharingLink, sharingView } from "./sharing.js";
import { table } from "./table.js";
import { framesView, timeView } from "./time.js";

function summaryView() {
    const [answer, ...rest] = profile.summary, { advice, sharing, frames } = profile;
    return [h("h1", answer), rest.map(line => h("p.tight", line)),
            profile.warnings.map(warning => h("p.warning", warning)),
            advice.length > 0 && [h("h2", "Advice"), advice.map((each, i) =>
                h("p.tight", adviceLink(i), ", ", gainOf(each)))],
            sharing.length > 0 && [h("h2", "Sharing"), sharing.slice(0, 10).map((_, i) =>
                h("p.tight", sharingLink(i)))],
            frames && [h("h2", "Frames"), h("p", link("frames", `${frames.slow_count} slow`),
                                            ` of ${frames.count};`,
                                            ` median ${duration(frames.median)}`)],
            h("h2", link("fields", "Fields")),
            table(fieldColumns, [...profile.fields.keys()].slice(0, 10)), fieldsRemark(),
            verdictsOf("Costly, with no known fix", profile.unsolved)];
}

/** @type {[string, string, (route: Route) => Content][]} */
const views = [
    ["summary", "Summary", summaryView], ["advice", "Advice", adviceView],
    ["fields", "Fields", fieldsView], ["types", "Types", typesView],
    ["flame", "Flame graph", flameView], ["time", "Timeline", timeView],
    ["frames", "Frames", framesView], ["sharing", "Sharing", sharingView],
];
const tabs = views.map(([name, title]) => link(name, title));
const main = fill(h("main"), { tabindex: -1 }, []);

/** @returns {Route} */
function currentRoute() {
    const [, view, index, query] = /^#?(\w*)(?:\/(\d+))?[^?]*(.*)/.exec(location.hash) || [];
    return { view, index: index ? Number(index) : undefined, query: new URLSearchParams(query) };
}

function show() {
    const route = currentRoute();
    const number = Math.max(views.findIndex(([name]) => name === route.view), 0);
    const focused = document.activeElement && document.activeElement.getAttribute("href");
    tabs.forEach((tab, i) => tab.setAttribute("aria-current", i === number ? "page" : "false"));
    main.replaceChildren(h("div", views[number][2](route)));
    document.title = `${views[number][1]}: ${profile.run.command || "dodprof"}`;
    // A choice within a chart keeps the keyboard's place in it.
    const again = [...main.querySelectorAll("svg a, .flame a")]
        .find(block => block.getAttribute("href") === focused);
    (again instanceof HTMLElement || again instanceof SVGElement ? again : main)
        .focus({ preventScroll: true });
    if (!again)
        scrollTo(0, Number(history.state));
}

function themeButton() {
    const button = h("button", "Light or dark"), { dataset } = document.documentElement;
    const system = matchMedia("(prefers-color-scheme: dark)");
    const follow = () => dataset.theme = system.matches ? "dark" : "light";
    system.addEventListener("change", follow);
    follow();
    button.onclick = () => dataset.theme = dataset.theme === "dark" ? "light" : "dark";
    return button;
}

document.body.append(
    h("header", h("strong", "dodprof"), h("span.command", profile.run.command), themeButton()),
    fill(h("nav"), { "aria-label": "Views" }, tabs), main,
    h("footer.dim", "This file holds lines of the program's source, and its names and paths."));
history.scrollRestoration = "manual";
addEventListener("click", () => history.replaceState(scrollY, ""), true);
addEventListener("hashchange", show);
addEventListener("keydown", event => {
    const box = main.querySelector("input");
    if (event.key === "/" && box && event.target !== box) {
        event.preventDefault();
        box.focus();
    }
});
show();
