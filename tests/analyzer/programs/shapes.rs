// Ways in which Rust programs reach their data.
use std::collections::HashMap;
use std::hint::black_box;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;
use std::time::{Duration, Instant};

const COUNT: usize = 1 << 16;

#[derive(Clone, Default)]
pub struct Cell {
    marker: PhantomData<u8>,
    pair: (u64, u32),
    gap: [u64; 15],
}

#[derive(Default)]
pub struct Boxed {
    hits: u64,
    gap: [u64; 15],
}

#[derive(Clone)]
pub enum Shape {
    Circle { radius: f32, gap: [u8; 120] },
    Square { side: u64 },
}

pub struct World {
    heights: Vec<f32>,
    cells: Vec<Cell>,
    edges: Vec<(u64, u32)>,
    ranks: HashMap<u64, u32>,
}

pub struct Tree {
    key: usize,
    left: Option<Box<Tree>>,
    right: Option<Box<Tree>>,
}

#[derive(Default)]
pub struct Totals {
    seen: AtomicU64,
}

fn scattered(i: usize) -> usize {
    let i = i * 40503 % COUNT;
    (i ^ i >> 7) * 2654435761 % COUNT
}

#[inline(never)]
fn raise(world: &mut World) {
    (0..COUNT).for_each(|i| world.heights[scattered(i) * 16] += 1.0);
}

#[inline(never)]
fn count_pairs(world: &mut World) {
    (0..COUNT).for_each(|i| world.cells[scattered(i)].pair.0 += 1);
}

#[inline(never)]
fn hit(boxes: &mut [Box<Boxed>]) {
    (0..COUNT).for_each(|i| boxes[scattered(i)].hits += 1);
}

#[inline(never)]
fn grow(shapes: &mut [Shape]) {
    for i in 0..COUNT {
        match &mut shapes[scattered(i)] {
            Shape::Circle { radius, .. } => *radius += 1.0,
            Shape::Square { side } => *side += 1,
        }
    }
}

#[inline(never)]
fn see(totals: &Arc<Totals>) {
    (0..COUNT).for_each(|_| drop(totals.seen.fetch_add(1, Ordering::SeqCst)));
}

#[inline(never)]
fn weigh(world: &mut World) {
    (0..COUNT).for_each(|i| world.edges[scattered(i) * 4].1 += 1);
}

#[inline(never)]
fn rank(world: &mut World) {
    (0..COUNT / 4).for_each(|i| *world.ranks.entry(scattered(i) as u64).or_insert(0) += 1);
}

#[inline(never)]
fn plant(root: &mut Option<Box<Tree>>) {
    for key in (0..COUNT / 4).map(scattered) {
        let mut link = &mut *root;
        while let Some(tree) = link {
            link = if key < tree.key { &mut tree.left } else { &mut tree.right };
        }
        *link = Some(Box::new(Tree { key, left: None, right: None }));
    }
}

fn phase(mut pass: impl FnMut()) {
    let start = Instant::now();
    for passes in 0.. {
        pass();
        if passes > 30 && start.elapsed() > Duration::from_millis(40) {
            break;
        }
    }
}

fn main() {
    let mut world = World {
        heights: vec![0.0; COUNT * 16],
        cells: vec![Cell::default(); COUNT],
        edges: vec![(0, 0); COUNT * 4],
        ranks: HashMap::new(),
    };
    let mut boxes: Vec<Box<Boxed>> = (0..COUNT).map(|_| Box::default()).collect();
    let mut shapes = vec![Shape::Circle { radius: 1.0, gap: [0; 120] }; COUNT];
    shapes[7] = Shape::Square { side: 1 };
    let totals = Arc::new(Totals::default());
    phase(|| raise(black_box(&mut world)));
    phase(|| count_pairs(black_box(&mut world)));
    phase(|| weigh(black_box(&mut world)));
    phase(|| rank(black_box(&mut world)));
    phase(|| plant(black_box(&mut None)));
    phase(|| hit(black_box(&mut boxes)));
    phase(|| grow(black_box(&mut shapes)));
    phase(|| see(black_box(&totals)));
}
