//! Gives each kind of engine any body as its reply, over loopback. No number may come out negative or NaN.
#![no_main]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{LazyLock, Mutex};

use hexmatrix_engine::{Ask, Engine, EngineAddress, Settings};
use hexmatrix_key::{Point, Position};
use tokio::runtime::Runtime;

/// Passes as every engine's version, which closes the breaker that bad replies open.
const VERSION: &str = r#"{"code":"Ok","durations":[[],[],[],[],[],[]],"version":"1","tileset_last_modified":1,
    "import_date":"1","data_date":"1","profiles":[{"name":"car"}]}"#;

static REPLY: Mutex<(u16, Vec<u8>)> = Mutex::new((200, Vec::new()));
static RIG: LazyLock<(Runtime, Vec<Engine>)> = LazyLock::new(|| {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().flatten().for_each(|one| _ = std::thread::spawn(|| serve(one))));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let engines = ["osrm", "valhalla", "graphhopper"].map(|kind| {
        let address: EngineAddress = format!("{kind}+http://{socket}").parse().unwrap();
        let settings = Settings { retries: 0, ..Settings::default() };
        runtime.block_on(Engine::outside(address.kind, "car", vec![address.url], settings, 1000.0)).unwrap()
    });
    (runtime, engines.into())
});

fn serve(socket: TcpStream) -> Option<()> {
    let mut reader = BufReader::new(&socket);
    loop {
        let head: Vec<String> =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        head.first()?;
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        reader.read_exact(&mut vec![0; length.unwrap_or(0)]).ok()?;
        let (status, body) = REPLY.lock().unwrap().clone();
        let head = format!("HTTP/1.1 {status} X\r\ncontent-length: {}\r\n\r\n", body.len());
        (&socket).write_all(&[head.as_bytes(), &body].concat()).ok()?;
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let ((runtime, engines), [choice, body @ ..]) = (&*RIG, bytes) else { return };
    let (engine, ask) = (&engines[usize::from(choice % 3)], Ask::default());
    let ends: [Point; 2] = [0, 900].map(|east| Position::from_e6(1_000_000, 1_000_000 + east).into());
    let snap = hexmatrix_key::Snap::of(ends[0], ends[0].position);
    runtime.block_on(async {
        *REPLY.lock().unwrap() = (200, VERSION.into());
        engine.version().await.unwrap();
        *REPLY.lock().unwrap() = (if choice & 0x80 == 0 { 200 } else { 400 }, body.into());
        let numbers: Vec<f32> = match choice / 3 % 3 {
            0 => engine
                .table(&ends[..1], &ends[1..], ask)
                .await
                .into_iter()
                .flat_map(|it| [it.table.durations_s, it.table.distances_m])
                .flatten()
                .collect(),
            1 => engine
                .legs(&ends, ask)
                .await
                .into_iter()
                .flatten()
                .flatten()
                .flat_map(|leg| [leg.weight, leg.duration_s, leg.distance_m])
                .collect(),
            _ => engine
                .route((ends[0], snap), (ends[1], snap), ask)
                .await
                .into_iter()
                .flatten()
                .map(|route| route.cost.duration_s)
                .collect(),
        };
        assert!(numbers.iter().all(|&number| number >= 0.0), "{numbers:?}");
    });
});
