// The parts of docs/json.md that the page reads, and what page_data.c adds. A null is left out.
interface Source { file: string; line?: number }
interface Misses { l1_misses?: number; llc_misses?: number; tlb_misses?: number; hitm?: number }
interface Field extends Misses {
    name: string; type?: string; offset: number; size: number; element_type?: string;
    declared?: Source; share: number; write_share: number; served_from?: string;
    estimated: Misses; sites: number[];
}
interface Member { name: string; offset: number; size: number; share?: number; heat?: string }
interface Layout { name: string; size: number; members: Member[] }
interface Type extends Layout { align: number; share: number; declared?: Source }
interface Site {
    function?: string; source?: Source; text?: string;
    parts: { field?: string; share: number }[];
}
interface Party {
    tid: number; thread?: string; task?: number; role: string; access?: string; field?: string;
    offset: number; size: number; site?: number; share: number;
}
interface Sharing {
    kind: string; share: number; line: string; lines: number; confirmed: boolean;
    provenance?: string; fields: string[]; parties: Party[]; periods?: number[][];
}
interface Advice {
    kind: string; target: string; why: string; drawbacks?: string; code: string; type?: string;
    sharing?: number; fields: string[]; structs: Layout[]; diff?: string; remark?: string;
    speedup: { value: number; low: number; high: number; basis: string };
}
interface Verdict { target: string; type?: string; why: string }
interface Slice {
    from: number; to: number; share: number; phase: number; sharing: number[];
    fields: Record<string, number>; threads: { tid: number; thread?: string; share: number }[];
}
interface FrameField { name: string; weight: number; usual_weight: number }
interface Frame { number: number; from: number; seconds: number }
interface SlowFrame extends Frame { cpu_seconds?: number; fields: FrameField[] }
interface Frames {
    function: string; count: number; median: number; p99: number; slow_count: number;
    slow_fields: FrameField[]; slowest: SlowFrame[];
}
interface Profile {
    source: string;
    provenance: { share: string; served_from: string; estimated: string };
    run: { command?: string; line_size: number };
    totals: { named_share: number };
    coverage: { sharing: { seen?: string; why?: string } };
    warnings: string[];
    fields: Field[]; types: Type[]; sites: Site[]; sharing: Sharing[]; advice: Advice[];
    suspects: { why: string; fields: string[] }[];
    unsolved: Verdict[]; verdicts: Verdict[];
    timeline: Slice[]; frames?: Frames; outline: Frame[];
    summary: string[]; calls_remark: string; functions: string[];
    calls: [caller: number, frame: number][];
    stacks: [call: number, field: number, sharing: number, share: number][];
}

type Content = Node | string | false | undefined | Content[];
interface Route { view: string; index?: number; query: URLSearchParams }
interface Column<Row> {
    title: string;
    value: (row: Row) => string | number | undefined; // to sort and search by
    cell?: (row: Row) => Content;
    minor?: boolean; // left out on a narrow screen
}
interface Branch {
    name: string; field?: number; share: number; parent?: Branch; children: Map<string, Branch>;
}
