use super::*;

type Binary<T> = extern "C" fn(T, T) -> T;

fn binary<T: Scalar>(
    body: impl FnOnce(&mut Builder<Binary<T>>, Value<T>, Value<T>) -> Value<T>,
) -> Function<Binary<T>> {
    let (mut build, (x, y)) = Builder::<Binary<T>>::new();
    let result = body(&mut build, x, y);
    build.compile(result).unwrap().load().unwrap()
}

#[test]
fn division_is_defined_for_all_operands() {
    let (div, rem) = (binary::<i32>(Builder::div), binary::<i32>(Builder::rem));
    let pairs = [(7, 2), (-7, 2), (7, 0), (i32::MIN, -1)];
    assert_eq!(pairs.map(|(x, y)| (div.call(x, y), rem.call(x, y))), [(3, 1), (-3, -1), (0, 7), (i32::MIN, 0)]);
    assert_eq!(binary::<i64>(|build, x, _| build.rem(x, 0)).call(5, 1), 5);
    assert_eq!(binary::<f64>(Builder::div).call(1.0, 0.0), f64::INFINITY);
}

#[test]
fn casts_are_those_of_rust() {
    let round_trip = binary::<f64>(|build, x, _| {
        let truncated = build.cast::<i32, f64>(x);
        build.cast::<f64, i32>(truncated)
    });
    for x in [2.9, -2.9, 1e30, -1e30, f64::NAN] {
        assert_eq!(round_trip.call(x, 0.0), f64::from(x as i32));
    }
}

#[test]
fn variables_pass_through_loops_and_branches() {
    let collatz_steps = binary::<i64>(|build, start, most| {
        let (n, steps) = (build.variable(start), build.variable(0));
        build.while_loop(
            |build| build.less(1, n),
            |build| {
                let is_too_long = build.equal(steps, most);
                build.if_rarely(is_too_long, |build| build.leave(-1));
                let bit = build.and(n, 1);
                let is_even = build.equal(bit, 0);
                build.if_else(
                    is_even,
                    |build| build.update(n, Builder::div, 2),
                    |build| {
                        build.update(n, Builder::mul, 3);
                        build.update(n, Builder::add, 1);
                    },
                );
                build.update(steps, Builder::add, 1);
            },
        );
        build.value(steps)
    });
    assert_eq!([(1, 5), (27, 200), (27, 100)].map(|(start, most)| collatz_steps.call(start, most)), [0, 111, -1]);
}

#[test]
fn a_store_is_seen_through_every_pointer_to_its_bytes() {
    let (mut build, (word, bytes)) = Builder::<extern "C" fn(*mut i32, *mut u8) -> i32>::new();
    let second = build.offset(bytes, 1);
    // SAFETY: both parameters point to four bytes.
    let sum = unsafe {
        build.store(word, 1);
        build.store(second, 0x1ff);
        let (whole, part) = (build.load(word), build.load(second));
        build.add(whole, part)
    };
    let (function, mut cells) = (build.compile(sum).unwrap().load().unwrap(), [0, 0]);
    let first = cells.as_mut_ptr();
    assert_eq!(function.call(first, first.cast()), 0xff01 + 0xff);
    assert_eq!(function.call(first, first.wrapping_add(1).cast()), 1 + 0xff);
}

#[test]
fn a_call_keeps_values_and_may_change_memory() {
    extern "C" fn scale(cell: *mut f64, factor: f64, addend: i32) {
        // SAFETY: the test passes a local.
        unsafe { *cell = *cell * factor + f64::from(addend) }
    }
    let (mut build, (cell, factor)) = Builder::<extern "C" fn(*mut f64, f64) -> f64>::new();
    // SAFETY: the test passes a local.
    let [before, after] = [(); 2].map(|()| unsafe {
        let value = build.load(cell);
        build.call(scale as extern "C" fn(_, _, _), (cell, factor, -1));
        value
    });
    let (difference, mut local) = (build.sub(after, before), 5.0);
    assert_eq!(build.compile(difference).unwrap().load().unwrap().call(&raw mut local, 3.0), 9.0);
    assert_eq!(local, 41.0);
}

#[test]
fn the_dumps_show_the_optimized_function() {
    let (mut build, (x,)) = Builder::<extern "C" fn(i32) -> i32>::new();
    let sum = build.add(x, 2);
    let sum = build.add(sum, 40);
    let compiled = build.compile(sum).unwrap();
    assert!(compiled.ir().contains("C(42)") && compiled.dot().contains("C(42)"));
    assert!(compiled.assembly().contains("lea eax, [rdi+0x2a]"), "{}", compiled.assembly());
}

#[test]
fn a_value_that_outlives_its_branch_or_function_is_refused() {
    let (mut build, (x, y)) = Builder::<Binary<i32>>::new();
    let (is_less, mut leaked) = (build.less(x, y), x);
    build.if_then(is_less, |build| leaked = build.div(x, y));
    let doubled = build.add(leaked, leaked);
    assert!(matches!(build.compile(doubled), Err(Error::OutOfScope)));
    assert!(matches!(Builder::<Binary<i32>>::new().0.compile(x), Err(Error::OutOfScope)));
}

#[test]
fn a_frame_of_several_pages_needs_no_vm() {
    const VALUES: usize = 1200;
    let (mut build, (cells,)) = Builder::<extern "C" fn(*mut i64)>::new();
    let places: Vec<_> = (0..VALUES).map(|index| build.offset(cells, index as i64)).collect();
    // SAFETY: the test passes that many cells.
    unsafe {
        let values: Vec<_> = places.iter().map(|&place| build.load(place)).collect();
        places.iter().rev().zip(values).for_each(|(&place, value)| build.store(place, value));
    }
    let mut cells = Vec::from_iter(0..VALUES as i64);
    build.compile(()).unwrap().load().unwrap().call(cells.as_mut_ptr());
    assert!(cells.into_iter().eq((0..VALUES as i64).rev()));
}

#[test]
fn a_builder_that_is_taken_out_of_its_branch_is_refused() {
    let (mut build, (x, y)) = Builder::<Binary<i32>>::new();
    let (is_less, mut taken) = (build.less(x, y), Builder::new().0);
    let swap = || build.if_then(is_less, |build| std::mem::swap(build, &mut taken));
    let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(swap)).unwrap_err();
    assert!(panic.downcast_ref::<&str>().unwrap().contains("replaced its builder"));
    assert!(matches!(taken.compile(x), Err(Error::Unfinished)));
}

#[test]
fn a_loop_need_not_have_an_exit() {
    let function = binary::<i32>(|build, x, y| {
        let is_less = build.less(x, y);
        build.if_then(is_less, |build| build.while_loop(|build| build.equal(1, 1), |_| {}));
        x
    });
    assert_eq!(function.call(2, 1), 2);
}
