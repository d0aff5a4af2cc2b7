//! Real Redis servers.

use redis::FromRedisValue;
use tempfile::TempDir;
use tokio::process::Command;

use super::process::{Process, free_port};
use super::server::eventually;

pub struct Redis {
    pub url: String,
    pub process: Process,
    _folder: TempDir,
}

impl Redis {
    pub async fn start() -> Self {
        Self::with("redis-server", "", &[]).await
    }

    /// `config` holds lines of redis.conf.
    pub async fn with(program: &str, config: &str, flags: &[&str]) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let config = format!("bind 127.0.0.1\nport {port}\n{config}\n");
        std::fs::write(folder.path().join("redis.conf"), config).unwrap();
        let mut command = Command::new(program);
        command.current_dir(folder.path()).arg("redis.conf").args(flags);
        if !flags.contains(&"--sentinel") {
            command.args(["--save", ""]);
        }
        Self {
            url: format!("redis://127.0.0.1:{port}"),
            process: Process::listening(command, port).await,
            _folder: folder,
        }
    }

    /// Three masters, and the URL that hexmatrix takes for them.
    pub async fn cluster() -> (Vec<Self>, String) {
        Self::cluster_with(|_| String::new(), |_, own| own).await
    }

    /// By a node's number: more lines of redis.conf, and the port at which the others meet it, given its plain one.
    pub async fn cluster_with(
        config: impl Fn(usize) -> String,
        port: impl Fn(usize, u16) -> u16,
    ) -> (Vec<Self>, String) {
        let mut nodes: Vec<Self> = Vec::new();
        for slots in ["0 5460", "5461 10922", "10923 16383"] {
            let config = config(nodes.len()) + "cluster-enabled yes\ncluster-node-timeout 2000";
            let node = Self::with("redis-server", &config, &[]).await;
            node.run::<()>(&format!("CLUSTER ADDSLOTSRANGE {slots}")).await;
            node.run::<()>(&format!("CLUSTER SET-CONFIG-EPOCH {}", nodes.len() + 1)).await;
            for (number, other) in nodes.iter().enumerate() {
                node.run::<()>(&format!("CLUSTER MEET 127.0.0.1 {}", port(number, other.process.port))).await;
            }
            nodes.push(node);
        }
        for node in &nodes {
            eventually("the cluster", async || {
                node.run::<String>("CLUSTER INFO").await.contains("state:ok").then_some(())
            })
            .await;
        }
        let hosts: Vec<_> = nodes.iter().map(|node| format!("127.0.0.1:{}", node.process.port)).collect();
        (nodes, format!("redis+cluster://{}", hosts.join(",")))
    }

    pub async fn try_run<T: FromRedisValue>(&self, words: &str) -> redis::RedisResult<T> {
        let mut connection = redis::Client::open(self.url.as_str())?.get_multiplexed_async_connection().await?;
        redis::Cmd::new().arg(words.split(' ').collect::<Vec<_>>()).query_async(&mut connection).await
    }

    pub async fn run<T: FromRedisValue>(&self, words: &str) -> T {
        self.try_run(words).await.unwrap()
    }

    /// The keys of rows of pairs.
    pub async fn rows(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.run("KEYS rt:*").await;
        keys.retain(|key| !key.contains(":ask:"));
        keys
    }

    pub async fn await_rows(&self, count: usize) -> Vec<String> {
        eventually("rows in Redis", async || Some(self.rows().await).filter(|rows| rows.len() >= count)).await
    }
}
