//! Reading a report without a browser.

use std::io::read_to_string;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::ZlibDecoder;
use serde_json::Value;

/// The page, followed by all that is packed in it, so that a search of the text misses nothing.
pub fn unpacked_report(path: &Path) -> String {
    let page = std::fs::read_to_string(path).unwrap();
    let (_, rest) = page.split_once(r#"type="application/json">"#).unwrap();
    let data: Value = serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    let packs = data["timeline"]["packs"].as_array().unwrap().iter().chain([&data["timeline"]["lanes"]]);
    let unpack = |pack: &Value| {
        let compressed = BASE64_STANDARD.decode(pack.as_str().unwrap()).unwrap();
        read_to_string(ZlibDecoder::new(&compressed[..])).unwrap()
    };
    page + &packs.map(unpack).collect::<String>()
}
