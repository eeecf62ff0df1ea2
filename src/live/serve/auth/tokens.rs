//! The tokens of ServiceAccounts.
//!
//! A token has the form and the claims of a real one, since clients read its expiry. In place of a signature it has
//! random bytes, and it counts only because this run remembers issuing it.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::api::Refusal;
use crate::api::rbac::User;
use crate::live::process::random_key;
use crate::live::serve::response::{Response, Status, respond};
use crate::object::tree::Tree;
use crate::object::{Cluster, Key, Kind, Map, Text, Time, seconds};
use crate::store::Store;

/// The issuer, and the audience of a token that is meant for this server.
const API_SERVER: &str = "https://kubernetes.default.svc";

const LIFETIMES: std::ops::RangeInclusive<i64> = 600..=1 << 32;
const DEFAULT_LIFETIME: i64 = 3600;

/// With [`MAX_AUDIENCE_BYTES`], this bounds the memory that tokens take.
const MAX_TOKENS: usize = 10_000;
const MAX_AUDIENCE_BYTES: usize = 4096;

/// By the SHA-256 of each token, so that the time of a look-up tells nothing of one.
#[derive(Default)]
pub(in crate::live::serve) struct Tokens(Map<[u8; 32], Issued>);

struct Issued {
    /// The key and the uid of the account, and then of the object that the token is bound to. It ends with either.
    holders: Vec<(Key, Text)>,
    audiences: Vec<Text>,
    expiry: Time,
}

fn digest(token: &str) -> [u8; 32] {
    Sha256::digest(token).into()
}

impl Tokens {
    /// Whether this run issued `token`. It may have ended since.
    pub fn has_issued(&self, token: &str) -> bool {
        self.0.contains_key(&digest(token))
    }

    /// The user of `token`, and those of `audiences` that it is meant for. Without any, it must be meant for this server.
    pub(super) fn authenticate(
        &self,
        token: &str,
        audiences: &[Text],
        cluster: Cluster,
        store: &Store,
        now: Time,
    ) -> Result<(User, Vec<Text>), &'static str> {
        let issued = self.0.get(&digest(token)).filter(|issued| issued.holders[0].0.cluster() == cluster);
        let Issued { holders, audiences: own, expiry } = issued.ok_or("invalid bearer token")?;
        let is_wanted = |it: &&Text| if audiences.is_empty() { *it == API_SERVER } else { audiences.contains(it) };
        let audiences: Vec<Text> = own.iter().filter(is_wanted).cloned().collect();
        if now >= *expiry {
            Err("service account token has expired")
        } else if audiences.is_empty() {
            Err("token audiences are invalid for the target audiences")
        } else if holders.iter().any(|(key, uid)| store.get(key).is_none_or(|found| found.meta().uid != *uid)) {
            Err("service account token has been invalidated")
        } else {
            let (account, uid) = &holders[0];
            Ok((User { uid: uid.clone(), ..User::service_account(account.namespace(), account.name()) }, audiences))
        }
    }

    /// Answers a TokenRequest.
    pub(super) fn issue(
        &mut self,
        account: &Key,
        request: &Value,
        store: &Store,
        now: Time,
    ) -> Result<Response, Status> {
        let mut spec = request.at("/spec").clone();
        spec.set_default("/expirationSeconds", DEFAULT_LIFETIME);
        if spec.items("/audiences").is_empty() {
            spec.set("/audiences", json!([API_SERVER]));
        }
        let issued = Issued::new(account, &spec, store, now)?;

        self.0.retain(|_, issued| now < issued.expiry);
        if self.0.len() >= MAX_TOKENS {
            return Err(Status::new(429, "TooManyRequests", format!("kreplay keeps at most {MAX_TOKENS} live tokens")));
        }
        let signature = random_key().map_err(|error| Status::new(500, "InternalError", error))?;
        let parts = [json!({"alg": "HS256"}), issued.claims(now)].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
        let token = format!("{}.{}", parts.join("."), URL_SAFE_NO_PAD.encode(signature));
        let reply = json!({
            "apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest",
            "metadata": {"name": account.name(), "namespace": account.namespace()},
            "spec": spec, "status": {"token": token, "expirationTimestamp": issued.expiry},
        });
        self.0.insert(digest(&token), issued);
        Ok(respond(201, reply))
    }
}

impl Issued {
    fn new(account: &Key, spec: &Value, store: &Store, now: Time) -> Result<Self, Status> {
        let invalid = |why: &str| {
            Status::new(422, "Invalid", format!("TokenRequest.authentication.k8s.io \"\" is invalid: {why}"))
        };
        let bound = match (spec.text("/boundObjectRef/kind"), spec.text("/boundObjectRef/name")) {
            ("", _) => None,
            (kind @ ("Pod" | "Secret" | "Node"), name) => Some(account.sibling(Kind::of("v1", kind), name)),
            (kind, _) => return Err(Status::bad_request(format!("cannot bind token to object of type {kind}"))),
        };
        let holder = |key: Key| {
            store.get(&key).map(|it| (key.clone(), it.meta().uid.clone())).ok_or_else(|| Refusal::not_found(&key))
        };
        let holders = [account.clone()].into_iter().chain(bound).map(holder).collect::<Result<_, _>>()?;

        let lifetime = spec["expirationSeconds"].as_i64().unwrap_or(0);
        if !LIFETIMES.contains(&lifetime) {
            let bound = if lifetime < *LIFETIMES.start() { "less than 10 minutes" } else { "larger than 2^32 seconds" };
            return Err(invalid(&format!(
                "spec.expirationSeconds: Invalid value: {lifetime}: may not specify a duration {bound}"
            )));
        }
        if spec["audiences"].to_string().len() > MAX_AUDIENCE_BYTES {
            return Err(invalid(&format!("spec.audiences: Too long: may not be more than {MAX_AUDIENCE_BYTES} bytes")));
        }
        Ok(Self { holders, audiences: words(&spec["audiences"]), expiry: now.whole_seconds() + seconds(lifetime) })
    }

    fn claims(&self, now: Time) -> Value {
        let account = &self.holders[0].0;
        let mut about = json!({"namespace": account.namespace()});
        for (key, uid) in &self.holders {
            about[key.kind().name().to_lowercase()] = json!({"name": key.name(), "uid": uid});
        }
        let [issued, expiry] = [now, self.expiry].map(|time| time.since(Time::EPOCH).as_secs());
        let subject = User::service_account(account.namespace(), account.name()).name;
        json!({
            "iss": API_SERVER, "sub": subject, "aud": self.audiences, "iat": issued, "nbf": issued, "exp": expiry,
            "kubernetes.io": about,
        })
    }
}

pub(super) fn words(list: &Value) -> Vec<Text> {
    list.items("").iter().filter_map(Value::as_str).map(Text::from).collect()
}
