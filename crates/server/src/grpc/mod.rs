//! The gRPC services.

mod admin;
mod decode;
mod encode;
mod geocode;
mod geocode_admin;
mod matrix;
mod messages;

use std::sync::Arc;

use hexmatrix_proto::admin_service_server::AdminServiceServer;
use hexmatrix_proto::geocode_admin_service_server::GeocodeAdminServiceServer;
use hexmatrix_proto::geocode_service_server::GeocodeServiceServer;
use hexmatrix_proto::matrix_service_server::MatrixServiceServer;
use tonic::service::Routes;

pub use geocode_admin::entry as import_entry;

use crate::Service;

/// hexmatrix's own services, with no check of who calls.
pub fn routes(service: &Arc<Service>) -> Routes {
    let most_bytes = service.most_request_bytes();
    Routes::new(MatrixServiceServer::from_arc(service.clone()).max_decoding_message_size(most_bytes))
        .add_service(AdminServiceServer::from_arc(service.clone()).max_decoding_message_size(most_bytes))
        .add_service(GeocodeServiceServer::from_arc(service.clone()).max_decoding_message_size(geocode::MOST_BYTES))
        .add_service(
            GeocodeAdminServiceServer::from_arc(service.clone()).max_decoding_message_size(geocode::MOST_BYTES),
        )
}

/// Adds reflection, in both of the versions that tools ask for.
pub fn with_reflection(routes: Routes) -> Routes {
    let builder = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(hexmatrix_proto::DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    routes
        .add_service(builder().build_v1().expect("the descriptors are generated"))
        .add_service(builder().build_v1alpha().expect("the descriptors are generated"))
}
