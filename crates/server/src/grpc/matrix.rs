//! `MatrixService`.

use hexmatrix_key::polyline;
use hexmatrix_proto as proto;
use hexmatrix_proto::get_nearest_request::Direction;
use hexmatrix_proto::matrix_service_server::MatrixService;
use hexmatrix_resolve::Error;
use tonic::{Request, Response, Status};

use super::messages::Messages;
use super::{decode, encode};
use crate::gate::Deadline;
use crate::{Service, fold, status};

/// These keep a reply under the 4 MiB that gRPC clients accept by default.
const MOST_UNARY_CELLS: usize = 250_000;
const MOST_NEIGHBORS: usize = 100_000;

pub type Reply<T> = Result<Response<T>, Status>;

pub fn reply<T>(result: Result<T, Error>) -> Reply<T> {
    result.map(Response::new).map_err(status::of)
}

#[tonic::async_trait]
impl MatrixService for Service {
    type GetMatrixStream = Messages;

    async fn get_matrix(&self, request: Request<proto::GetMatrixRequest>) -> Reply<Messages> {
        let (request, deadline) = decode::open(request);
        let query = decode::matrix(request, deadline).map_err(status::of)?;
        let options = query.options;
        reply(self.matrix(query).await.map(|answer| Messages::new(answer, options)))
    }

    async fn get_table(&self, request: Request<proto::GetTableRequest>) -> Reply<proto::GetTableResponse> {
        reply(table(self, decode::open(request)).await)
    }

    async fn get_pairs(&self, request: Request<proto::GetPairsRequest>) -> Reply<proto::GetPairsResponse> {
        reply(pairs(self, decode::open(request)).await)
    }

    async fn get_nearest(&self, request: Request<proto::GetNearestRequest>) -> Reply<proto::GetNearestResponse> {
        reply(nearest(self, decode::open(request)).await)
    }

    async fn get_route(&self, request: Request<proto::GetRouteRequest>) -> Reply<proto::GetRouteResponse> {
        let (request, deadline) = decode::open(request);
        let query = decode::route(request, deadline).map_err(status::of)?;
        reply(self.route(query).await.map(|route| proto::GetRouteResponse {
            status: encode::cell_status(route.status),
            duration_seconds: route.cost.duration_s,
            distance_meters: route.cost.distance_m,
            polyline: polyline::encode(route.line, 6),
            source: encode::source(route.source),
            stale: route.stale,
            problems: route.problems.into_iter().map(encode::problem).collect(),
            graph_version: route.version.to_string(),
        }))
    }

    async fn get_service_info(&self, _: Request<proto::GetServiceInfoRequest>) -> Reply<proto::GetServiceInfoResponse> {
        let limits = self.resolver.limits();
        Ok(Response::new(proto::GetServiceInfoResponse {
            profiles: self.resolver.profiles(),
            max_waypoints: limits.waypoints.try_into().unwrap_or(u32::MAX),
            max_cells: limits.cells as u64,
            server_version: env!("CARGO_PKG_VERSION").to_owned(),
        }))
    }
}

fn at_most(field: &str, count: usize, most: usize, unit: &str) -> Result<(), Error> {
    if count > most {
        let reason = format_args!("{count} {unit} are over this call's limit of {most}; GetMatrix streams more");
        return Err(decode::invalid(field, reason));
    }
    Ok(())
}

async fn table(
    service: &Service,
    (request, deadline): (proto::GetTableRequest, Deadline),
) -> Result<proto::GetTableResponse, Error> {
    let query = decode::nested(request.matrix, deadline)?;
    at_most("matrix", query.cells(), MOST_UNARY_CELLS, "cells")?;
    let (height, width, options) = (query.origins.len(), query.destinations.len(), query.options);
    let mut answer = service.matrix(query).await?;
    let (cells, findings) = fold::table(&mut answer, height, width).await?;
    Ok(proto::GetTableResponse {
        duration_seconds: cells.table.durations_s,
        distance_meters: cells.table.distances_m,
        statuses: encode::statuses(&cells.statuses),
        report: Some(encode::report(findings, &answer, options)),
    })
}

async fn pairs(
    service: &Service,
    (request, deadline): (proto::GetPairsRequest, Deadline),
) -> Result<proto::GetPairsResponse, Error> {
    let (origins, destinations) = (request.origin_indexes, request.destination_indexes);
    if origins.is_empty() || origins.len() != destinations.len() {
        return Err(decode::invalid("origin_indexes", "must be as long as destination_indexes, and not empty"));
    }
    at_most("origin_indexes", origins.len(), MOST_UNARY_CELLS, "pairs")?;
    let pairs: Vec<_> = origins.into_iter().zip(destinations).collect();
    let mut query = decode::nested(request.matrix, deadline)?;
    query.pairs = Some(pairs.clone());
    let options = query.options;
    let mut answer = service.matrix(query).await?;
    let (cells, findings) = fold::pairs(&mut answer, &pairs).await?;
    Ok(proto::GetPairsResponse {
        duration_seconds: cells.table.durations_s,
        distance_meters: cells.table.distances_m,
        statuses: encode::statuses(&cells.statuses),
        report: Some(encode::report(findings, &answer, options)),
    })
}

async fn nearest(
    service: &Service,
    (request, deadline): (proto::GetNearestRequest, Deadline),
) -> Result<proto::GetNearestResponse, Error> {
    let direction = Direction::try_from(request.direction).map_err(|_| decode::unknown("direction", request.direction));
    let per_origin = direction? == Direction::DestinationsPerOrigin;
    if request.k == 0 {
        return Err(decode::invalid("k", "must be 1 or more"));
    }
    let query = decode::nested(request.matrix, deadline)?;
    let (origins, destinations, options) = (query.origins.len(), query.destinations.len(), query.options);
    let (lists, candidates) = if per_origin { (origins, destinations) } else { (destinations, origins) };
    let k = candidates.min(request.k as usize);
    at_most("k", lists * k, MOST_NEIGHBORS, "results")?;
    let mut answer = service.matrix(query).await?;
    let (lists, findings) = fold::nearest(&mut answer, per_origin, lists, k).await?;
    let neighbors = lists.iter().map(|list| proto::Neighbors {
        indexes: list.iter().map(|neighbor| neighbor.index).collect(),
        duration_seconds: list.iter().map(|neighbor| neighbor.cost().duration_s).collect(),
        distance_meters: list.iter().map(|neighbor| neighbor.cost().distance_m).collect(),
    });
    let report = Some(encode::report(findings, &answer, options));
    Ok(proto::GetNearestResponse { neighbors: neighbors.collect(), report })
}
