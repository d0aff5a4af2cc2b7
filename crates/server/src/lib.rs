//! The way into hexmatrix: gRPC and HTTP, access, limits, and the wire form of answers and errors.

mod cork;
mod fold;
mod gate;
mod grpc;
mod limit;
mod line;
mod listen;
mod port;
mod service;
mod status;
mod streams;
mod tenths;
mod tls;
mod web;

pub use gate::{Access, Caller, ROOT_SPAN};
pub use grpc::{import_entry, routes as grpc_routes};
pub use limit::Capacity;
pub use listen::{ListenError, Settings, serve};
pub use service::Service;
pub use tenths::push_tenths;
pub use tls::Tls;
