use std::sync::Arc;

use hexmatrix_key::{GraphVersion, Options, Point, Route, Snap};
use hexmatrix_upstream::{Settings, Upstream};
use url::Url;

use crate::adapter::{Adapter, Refusal};
use crate::fit::fitted;
use crate::graphhopper::GraphHopper;
use crate::limits::Limits;
use crate::osrm::Osrm;
use crate::valhalla::Valhalla;
use crate::version::Poller;
use crate::{Ask, Error, Kind, Local};

pub struct Engine {
    pub(crate) adapter: Box<dyn Adapter>,
    pub(crate) limits: Limits,
    pub(crate) snap_limit_m: f32,
    home: Home,
}

enum Home {
    Embedded(Local, GraphVersion),
    Outside(Poller),
}

impl Engine {
    pub fn embedded(local: Local, version: GraphVersion) -> Self {
        Self::new(Box::new(local.clone()), local.snap_limit_m, Home::Embedded(local, version))
    }

    /// Succeeds while the engine is down too.
    pub async fn outside(
        kind: Kind,
        profile: &str,
        urls: Vec<Url>,
        settings: Settings,
        snap_limit_m: f32,
    ) -> Result<Self, Error> {
        let own_name = urls.first().and_then(Url::fragment).map(str::to_owned);
        if urls.iter().any(|url| url.fragment() != own_name.as_deref()) {
            return Err(Error::Unsupported(format!("--engine: the addresses of {profile:?} differ in their #NAME")));
        }
        let upstream = Upstream::start(&format!("engine/{profile}"), urls, settings).await?;
        let (adapter, probe): (Box<dyn Adapter>, _) = match kind {
            Kind::Osrm => (Box::new(Osrm::new(Arc::clone(&upstream))), Osrm::version_probe()),
            Kind::Valhalla => {
                let costing = own_name.as_deref().unwrap_or(Valhalla::costing_for(profile));
                (
                    Box::new(Valhalla::new(Arc::clone(&upstream), costing, snap_limit_m)),
                    Valhalla::version_probe(costing),
                )
            }
            Kind::GraphHopper => {
                let name = own_name.as_deref().unwrap_or(profile);
                (Box::new(GraphHopper::new(Arc::clone(&upstream), name)), GraphHopper::version_probe(name))
            }
        };
        Ok(Self::new(adapter, snap_limit_m, Home::Outside(Poller::new(upstream, probe))))
    }

    fn new(adapter: Box<dyn Adapter>, snap_limit_m: f32, home: Home) -> Self {
        Self { limits: Limits::new(adapter.capabilities()), adapter, snap_limit_m, home }
    }

    pub fn name(&self) -> &'static str {
        self.adapter.capabilities().name
    }

    pub fn least_agreement(&self) -> f32 {
        self.adapter.capabilities().least_agreement
    }

    pub fn turn_memory_m(&self) -> f32 {
        self.adapter.capabilities().turn_memory_m
    }

    /// How to ask for a point that lies exactly on its road and faces exactly its way.
    pub fn on_road(&self, point: Point) -> Point {
        let tolerance = self.adapter.capabilities().on_road_tolerance;
        Point { heading: point.heading.and_then(|heading| heading.within(tolerance).ok()), ..point }
    }

    pub fn snap_limit_m(&self) -> f32 {
        self.snap_limit_m
    }

    /// The index of the embedded engine.
    pub fn local(&self) -> Option<&Local> {
        match &self.home {
            Home::Embedded(local, _) => Some(local),
            Home::Outside(_) => None,
        }
    }

    pub fn is_up(&self) -> bool {
        match &self.home {
            Home::Embedded(..) => true,
            Home::Outside(poller) => poller.upstream.is_up(),
        }
    }

    /// Asks an outside engine, which also finds out which of its addresses are in working order.
    pub async fn version(&self) -> Result<GraphVersion, Error> {
        match &self.home {
            Home::Embedded(_, version) => Ok(*version),
            Home::Outside(poller) => poller.poll().await.map(|version| version.and(self.name())),
        }
    }

    /// Fails for an option that this kind of engine never honours.
    pub fn supports(&self, options: Options) -> Result<(), Error> {
        let can = self.adapter.capabilities();
        let (option, remedy) = match options {
            _ if options.departure.is_some() && !can.departs => ("a departure time", "valhalla+URL"),
            _ if options.avoid.classes().next().is_some() && !can.avoids => {
                ("avoiding roads", "osrm+URL or valhalla+URL")
            }
            _ => return Ok(()),
        };
        Err(Error::Unsupported(format!(
            "the {} engine does not support {option}; it needs --engine {remedy}",
            can.name
        )))
    }

    /// The trip between two points that [`snap`](Self::snap) accepted, or `None` if there is no route.
    pub async fn route(&self, from: (Point, Snap), to: (Point, Snap), ask: Ask) -> Result<Option<Route>, Error> {
        let [from, to] = [from, to].map(|(point, snap)| fitted(point, Some(snap)));
        match self.traced("route", 1, self.adapter.route(from, to, ask)).await {
            Ok(route) => Ok(Some(route)),
            Err(Refusal::NoRoute | Refusal::NoRoad) => Ok(None),
            Err(refusal) => Err(refusal.into()),
        }
    }
}
