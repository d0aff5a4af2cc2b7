//! Maps drawn in text. A letter is a node, a digit is a point to ask about, and a character is 50 m on each side.

use std::collections::BTreeMap;
use std::fmt::Write;

use hexmatrix_key::{Cost, Heading, Point, Position};
use hexmatrix_roads::{MapFile, Model, RoadMap, Role, Router, Snapped, Vehicle};

pub struct Drawing {
    marks: BTreeMap<char, Position>,
    node_tags: BTreeMap<char, String>,
    ways: Vec<String>,
    body: String,
}

/// Ways are "highway=primary maxspeed=45" unless their tags say otherwise, so that a car covers 100 m in 10 s.
pub fn draw(picture: &str, ways: &[(&str, &str)]) -> Drawing {
    let mut marks = BTreeMap::new();
    for (row, line) in picture.lines().enumerate() {
        for (column, mark) in line.chars().enumerate().filter(|(_, mark)| mark.is_alphanumeric()) {
            marks.insert(mark, Position::new(1.0, 1.0).unwrap().moved(-50.0 * row as f64, 50.0 * column as f64));
        }
    }
    let mut body = String::new();
    for (id, (nodes, tags)) in ways.iter().enumerate() {
        let is_plain = !tags.contains("highway=") && !tags.contains("route=");
        let tags = xml_tags(&format!("{tags} {}", if is_plain { "highway=primary maxspeed=45" } else { "" }));
        let nodes: String = nodes.chars().map(|node| format!("<nd ref='{}'/>", node as u32)).collect();
        write!(body, "<way id='{id}'>{nodes}{tags}</way>").unwrap();
    }
    Drawing { marks, node_tags: BTreeMap::new(), ways: ways.iter().map(|way| way.0.into()).collect(), body }
}

fn xml_tags(tags: &str) -> String {
    let pairs = tags.split_whitespace().map(|tag| tag.split_once('=').unwrap());
    pairs.map(|(key, value)| format!("<tag k='{key}' v='{}'/>", value.replace('~', " "))).collect()
}

impl Drawing {
    pub fn node(mut self, node: char, tags: &str) -> Self {
        self.node_tags.insert(node, xml_tags(tags));
        self
    }

    /// `members` is the "from" way, a via node or via ways, and the "to" way.
    pub fn restriction(mut self, members: &[&str], tags: &str) -> Self {
        self.body += "<relation id='1'>";
        for (number, member) in members.iter().enumerate() {
            let role = [(0, "from"), (members.len() - 1, "to")].iter().find(|r| r.0 == number).map_or("via", |r| r.1);
            let way = self.ways.iter().position(|way| way == member);
            let (kind, id) = way.map_or(("node", member.as_bytes()[0] as usize), |way| ("way", way));
            write!(self.body, "<member type='{kind}' ref='{id}' role='{role}'/>").unwrap();
        }
        write!(self.body, "{}</relation>", xml_tags(&format!("type=restriction {tags}"))).unwrap();
        self
    }

    pub fn xml(&self) -> String {
        let node = |(mark, at): (&char, &Position)| {
            let tags = self.node_tags.get(mark).map_or("", String::as_str);
            format!("<node id='{}' lat='{}' lon='{}'>{tags}</node>", *mark as u32, at.lat(), at.lon())
        };
        format!("<osm>{}{}</osm>", self.marks.iter().map(node).collect::<String>(), self.body)
    }

    pub fn with(&self, model: Model) -> Roads {
        let map = RoadMap::import(&MapFile::Bytes(self.xml().leak().as_bytes()), &[]).unwrap();
        Roads { router: model.router(&map).unwrap(), marks: self.marks.clone() }
    }

    pub fn by(&self, vehicle: Vehicle) -> Roads {
        self.with(Model { vehicle, drives_left: false })
    }

    pub fn car(&self) -> Roads {
        self.by(Vehicle::Car)
    }
}

pub struct Roads {
    pub router: Router,
    pub marks: BTreeMap<char, Position>,
}

impl Roads {
    /// A mark, and perhaps an arrow for its heading: "1" or "1>".
    pub fn point(&self, text: &str) -> Point {
        let heading =
            "^>v<".find(|arrow| text[1..].contains(arrow)).map(|turns| Heading::wrapping(90.0 * turns as f64));
        Point { position: self.marks[&text.chars().next().unwrap()], heading }
    }

    pub fn snap(&self, text: &str) -> Option<Snapped> {
        self.router.snap(&[self.point(text)], 1000.0)[0]
    }

    /// Also checks that a table and a route agree.
    pub fn cost(&self, from: &str, to: &str) -> Cost {
        let (from, to) =
            (self.snap(from).unwrap(), self.router.snap_as(Role::Destination, &[self.point(to)], 1000.0)[0].unwrap());
        let cost = self.router.table(&[from], &[to]).get(0, 0);
        assert_eq!(self.router.route(&from, &to).map_or(Cost::NO_ROUTE, |route| route.cost), cost);
        cost
    }

    pub fn seconds(&self, from: &str, to: &str) -> f32 {
        self.cost(from, to).duration_s.round()
    }

    /// To the nearest 10 m.
    pub fn metres(&self, from: &str, to: &str) -> f32 {
        (self.cost(from, to).distance_m / 10.0).round() * 10.0
    }
}
