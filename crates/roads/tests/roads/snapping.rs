use hexmatrix_key::Cost;

use crate::drawn::draw;

#[test]
fn a_point_far_from_every_road_is_not_snapped() {
    let roads = draw(&format!("a.b{}1..2", ".".repeat(18)), &[("ab", "")]).car();
    assert_eq!(roads.snap("1").unwrap().snap.distance_m.round(), 950.0);
    assert!(roads.snap("2").is_none());
}

#[test]
fn both_directions_on_one_piece() {
    let two_way = draw("a12b", &[("ab", "")]).car();
    assert_eq!([two_way.metres("1", "2"), two_way.metres("2", "1"), two_way.metres("2>", "1")], [50.0, 50.0, 150.0]);
    assert_eq!(two_way.cost("1", "1"), Cost::ZERO);
    let block = draw("a12b\nd..c", &[("ab", "oneway=yes"), ("bcda", "oneway=yes")]).car();
    assert_eq!([block.metres("1", "2"), block.metres("2", "1")], [50.0, 350.0]);
}

#[test]
fn a_heading_chooses_the_carriageway() {
    let roads = draw("a.1...2.b\nd.......c", &[("abcda", "oneway=yes")]).car();
    assert_eq!(roads.metres("1>", "2"), 200.0);
    let opposite = roads
        .router
        .snap(&[hexmatrix_key::Point { position: roads.marks[&'1'].moved(-10.0, 0.0), ..roads.point("1<") }], 1000.0);
    assert_eq!(opposite[0].unwrap().snap.distance_m.round(), 40.0);
}

#[test]
fn a_heading_that_fits_no_near_road_is_dropped() {
    let roads = draw("a...1..b\n\n       c", &[("abc", "")]).car();
    let snapped = roads.snap("1^").unwrap().snap;
    assert!(snapped.heading_ignored && snapped.distance_m < 0.5);
    assert!(!roads.snap("1<").unwrap().snap.heading_ignored);
}

#[test]
fn a_point_on_a_junction_is_on_every_road_there() {
    // Two one-way loops that meet at x. Which of its roads is found first depends on the order of the ways.
    let picture = "a.1.x.2.b\nd...c...e";
    let mut ways = ["xadc", "xbec", "cx"].map(|nodes| (nodes, "oneway=yes"));
    for _ in 0..3 {
        ways.rotate_left(1);
        let leaving = draw(picture, &ways).car();
        assert_eq!([leaving.metres("x", "1"), leaving.metres("x", "2")], [100.0, 100.0]);
        let arriving = draw(picture, &ways.map(|(nodes, _)| (nodes, "oneway=-1"))).car();
        assert_eq!([arriving.metres("1", "x"), arriving.metres("2", "x")], [100.0, 100.0]);
    }
}

#[test]
fn a_trap_is_passed_over_for_a_sound_road() {
    let picture = "a.2.b.......c\n    d.1.e";
    for trap in [
        draw(picture, &[("abc", ""), ("bde", "oneway=yes")]),
        draw(picture, &[("abc", ""), ("de", "")]),
        draw(picture, &[("abc", ""), ("bde", "")]).node('d', "barrier=gate access=no"),
    ] {
        let roads = trap.car();
        assert_eq!([roads.metres("1", "2"), roads.metres("2", "1")], [200.0, 200.0]);
    }
}

#[test]
fn an_island_stays_unreachable() {
    let roads = draw("a.2.......b\n\n\n\n  c1.3d", &[("ab", ""), ("cd", "")]).car();
    assert_eq!(roads.cost("1", "2"), Cost::NO_ROUTE);
    assert_eq!(roads.metres("1", "3"), 100.0);
}

#[test]
fn only_a_vehicle_is_put_in_a_tunnel() {
    let roads = draw("a...1...b\nd.......c", &[("ab", "tunnel=yes"), ("bcda", "")]).car();
    let between = roads.marks[&'1'].moved(-20.0, 0.0);
    let points = ["1", "1>"].map(|text| hexmatrix_key::Point { position: between, ..roads.point(text) });
    let distances: Vec<_> =
        roads.router.snap(&points, 1000.0).iter().map(|s| s.unwrap().snap.distance_m.round()).collect();
    assert_eq!(distances, [30.0, 20.0]);
}

#[test]
fn a_line_runs_from_end_to_end_through_each_corner() {
    let roads = draw("a1.b\n\n   c.2d", &[("abcd", "")]).car();
    let line = roads.router.route(&roads.snap("2").unwrap(), &roads.snap("1").unwrap()).unwrap().line;
    let mut corners = "2cb1".chars().map(|mark| roads.marks[&mark]).peekable();
    line.iter().for_each(|&at| _ = corners.next_if(|corner| corner.distance_m(at) < 0.5));
    assert_eq!(corners.next(), None);
    assert_eq!(line.windows(2).map(|pair| pair[0].distance_m(pair[1])).sum::<f64>().round(), 300.0);
}
