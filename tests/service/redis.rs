//! Redis as people run it, and as it fails.

use hexmatrix_key::Point;
use rustix::process::Signal;
use tempfile::TempDir;

use crate::both::Rig;
use crate::support::process::free_port;
use crate::support::redis::Redis;
use crate::support::server::{Server, eventually};
use crate::support::stream::{exact, road};
use crate::support::streets::MONACO;

/// Two replicas on one Redis.
struct Pair {
    servers: [Server; 2],
    seed: u64,
    _rig: Rig,
}

impl Pair {
    async fn on(url: &str, environment: &[(&str, &str)]) -> Self {
        let rig = Rig::start().await;
        let flags = ["--engine", &rig.proxy.flag(), "--redis", url, "--redis-timeout", "300ms"];
        let start = async || Server::start_with(|serve| serve.args(flags).envs(environment.iter().copied())).await;
        Self { servers: [start().await, start().await], seed: 0, _rig: rig }
    }

    /// Asks both for new points, which must be answered rightly. Gives the cells that the second found in Redis.
    async fn ask(&mut self) -> u64 {
        self.seed += 1;
        let points: Vec<Point> = MONACO.places(20, self.seed);
        let (first, second) = (self.servers[0].client().await, self.servers[1].client().await);
        let truth = exact(&first, &points[..15], &points[15..]).await.costs();
        assert_eq!(road(&first, &points[..15], &points[15..]).await.costs(), truth);
        tokio::time::sleep(std::time::Duration::from_millis(30)).await;
        // A part of it, so that the answer comes from rows and is not handed over whole.
        let part = road(&second, &points[..14], &points[15..]).await;
        assert_eq!(part.costs(), truth[..70]);
        part.counts()[1]
    }

    async fn await_sharing(&mut self) {
        eventually("pairs to be shared", async || (self.ask().await == 70).then_some(())).await;
    }
}

#[tokio::test]
async fn a_paused_full_flushed_or_dead_redis_costs_only_hits() {
    let mut redis = Redis::start().await;
    let mut pair = Pair::on(&redis.url, &[]).await;
    pair.await_sharing().await;

    redis.process.signal(Signal::STOP);
    assert_eq!([pair.ask().await, pair.ask().await], [0, 0]);
    redis.process.signal(Signal::CONT);
    pair.await_sharing().await;

    redis.run::<()>("CONFIG SET maxmemory 1").await;
    assert_eq!(pair.ask().await, 0);
    assert!(pair.servers[0].metric("hexmatrix_redis_errors_total", &["kind=\"full\""]).await > 0.0);
    redis.run::<()>("CONFIG SET maxmemory 0").await;
    redis.run::<()>("FLUSHALL").await;
    pair.await_sharing().await;

    redis.process.kill().await;
    assert_eq!(pair.ask().await, 0);
    let mut latecomers = Pair::on(&redis.url, &[]).await;
    assert_eq!(latecomers.ask().await, 0);
    redis.process.restart().await;
    pair.await_sharing().await;
    latecomers.await_sharing().await;
}

#[tokio::test]
async fn a_damaged_value_is_a_counted_miss_and_is_replaced() {
    let (rig, redis, points) = (Rig::start().await, Redis::start().await, MONACO.places(8, 1));
    let replica = async || rig.replica(&["--redis", &redis.url]).await;
    let (_writer, client) = replica().await;
    let truth = road(&client, &points[..4], &points[4..]).await.costs();
    let rows = redis.await_rows(4).await;
    for damage in [
        format!("SETRANGE {} 12 xx", rows[0]),
        format!("SET {} \u{2}newer", rows[1]),
        format!("COPY {} {} REPLACE", rows[3], rows[2]),
    ] {
        redis.run::<()>(&damage).await;
    }
    let (reader, client) = replica().await;
    let answer = road(&client, &points[..4], &points[4..]).await;
    assert_eq!((answer.counts(), answer.costs()), ([0, 4, 12, 0], truth));
    assert_eq!(reader.metric("hexmatrix_cache_damaged_values_total", &[]).await, 3.0);
    redis.await_rows(4).await;
    let (_later, client) = replica().await;
    assert_eq!(road(&client, &points[..4], &points[4..7]).await.counts(), [0, 12, 0, 0]);
}

#[tokio::test]
async fn a_cluster_serves_while_it_reshards_and_loses_a_node() {
    let (mut nodes, url) = Redis::cluster().await;
    let mut pair = Pair::on(&url, &[]).await;
    pair.await_sharing().await;
    for node in &nodes {
        assert!(!node.rows().await.is_empty(), "rows are spread over the nodes");
    }

    let (from, to) = (nodes[0].run::<String>("CLUSTER MYID").await, nodes[1].run::<String>("CLUSTER MYID").await);
    let reshard = format!(
        "--cluster reshard 127.0.0.1:{} --cluster-from {from} --cluster-to {to} --cluster-slots 1500 --cluster-yes",
        nodes[0].process.port
    );
    let mut command = tokio::process::Command::new("redis-cli");
    let mut resharding =
        command.args(reshard.split(' ')).stdout(std::process::Stdio::null()).kill_on_drop(true).spawn().unwrap();
    while resharding.try_wait().unwrap().is_none() {
        pair.ask().await;
    }
    assert!(resharding.wait().await.unwrap().success());
    pair.await_sharing().await;

    nodes[2].process.kill().await;
    assert!(pair.ask().await < 70);
    nodes[2].process.restart().await;
    pair.await_sharing().await;
}

#[tokio::test]
async fn sentinel_fails_over() {
    let mut master = Redis::with("redis-server", "repl-diskless-sync-delay 0", &[]).await;
    let port = master.process.port;
    let replica = Redis::with("redis-server", &format!("replicaof 127.0.0.1 {port}"), &[]).await;
    eventually("replication", async || {
        replica.run::<String>("INFO replication").await.contains("link_status:up").then_some(())
    })
    .await;
    let config = format!("sentinel monitor main 127.0.0.1 {port} 1\nsentinel down-after-milliseconds main 1000");
    let sentinel = Redis::with("redis-server", &config, &["--sentinel"]).await;
    let mut pair = Pair::on(&format!("redis+sentinel://127.0.0.1:{}/main", sentinel.process.port), &[]).await;
    pair.await_sharing().await;
    master.process.kill().await;
    pair.await_sharing().await;
    assert!(replica.run::<String>("INFO replication").await.contains("role:master"));
}

/// A certificate for Redis, which hexmatrix is told to trust.
struct Identity {
    certificate: String,
    key: String,
    _folder: TempDir,
}

impl Identity {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let signed = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let [certificate, key] =
            ["cert.pem", "key.pem"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
        std::fs::write(&certificate, signed.cert.pem()).unwrap();
        std::fs::write(&key, signed.signing_key.serialize_pem()).unwrap();
        Self { certificate, key, _folder: folder }
    }

    /// Lines of redis.conf.
    fn config(&self, port: u16) -> String {
        let Self { certificate, key, .. } = self;
        let files = format!("tls-cert-file {certificate}\ntls-key-file {key}\ntls-ca-cert-file {certificate}");
        format!("tls-port {port}\n{files}\ntls-auth-clients no\ntls-cluster yes\ntls-replication yes\n")
    }

    fn trust(&self) -> [(&str, &str); 1] {
        [("SSL_CERT_FILE", &self.certificate)]
    }
}

const ONLY_APP: &str = "user default off\nuser app on >s3cr@t ~* &* +@all";

#[tokio::test]
async fn a_cluster_with_tls_and_a_password() {
    let (identity, ports) = (Identity::new(), [(); 3].map(|()| free_port()));
    let (nodes, _) = Redis::cluster_with(|node| identity.config(ports[node]), |node, _| ports[node]).await;
    for node in &nodes {
        node.run::<()>("ACL SETUSER app on >s3cr@t ~* +@all").await;
        node.run::<()>("ACL SETUSER default off").await;
    }
    // The other nodes are found through the first.
    let url = format!("rediss+cluster://app:s3cr%40t@127.0.0.1:{}", ports[0]);
    Pair::on(&url, &identity.trust()).await.await_sharing().await;
}

#[tokio::test]
async fn sentinel_with_tls_and_two_passwords() {
    let (identity, master_port, port) = (Identity::new(), free_port(), free_port());
    let _master = Redis::with("redis-server", &(identity.config(master_port) + ONLY_APP), &[]).await;
    let watch = format!(
        "requirepass other\nsentinel monitor main 127.0.0.1 {master_port} 1\nsentinel auth-user main app\n\
         sentinel auth-pass main s3cr@t"
    );
    let _sentinel = Redis::with("redis-server", &(identity.config(port) + &watch), &["--sentinel"]).await;
    let url = format!("rediss+sentinel://app:s3cr%40t@127.0.0.1:{port}/main/2?sentinel_password=other");
    Pair::on(&url, &identity.trust()).await.await_sharing().await;
}

#[tokio::test]
async fn tls_with_a_user_and_a_password_that_stays_out_of_the_log() {
    let (identity, port) = (Identity::new(), free_port());
    let _redis = Redis::with("redis-server", &(identity.config(port) + ONLY_APP), &[]).await;
    let trust = identity.trust();

    Pair::on(&format!("rediss://app:s3cr%40t@127.0.0.1:{port}"), &trust).await.await_sharing().await;
    for (password, environment) in [("s3cr-wrong", &trust[..]), ("s3cr%40t", &[])] {
        let mut refused = Pair::on(&format!("rediss://app:{password}@127.0.0.1:{port}"), environment).await;
        assert_eq!(refused.ask().await, 0);
        let log = refused.servers[0].log();
        assert!(log.contains("going on without Redis") && !log.contains("s3cr"), "{log}");
    }
}
