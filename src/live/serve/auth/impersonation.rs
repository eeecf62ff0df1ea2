//! The `Impersonate-*` headers, which `kubectl --as` sends.

use percent_encoding::percent_decode_str;

use super::authorizer::Authorizer;
use crate::api::rbac::User;
use crate::live::serve::request::Request;
use crate::live::serve::response::Status;
use crate::object::Text;
use crate::object::views::Access;

/// The user that `sender` acts as. Each part of that identity takes a permission of its own.
pub(super) fn resolve(sender: User, request: &Request, authorizer: &Authorizer<'_>) -> Result<User, Status> {
    let headers = request.headers().iter().filter_map(|(name, value)| {
        Some((name.as_str().strip_prefix("impersonate-")?, Text::from(String::from_utf8_lossy(value.as_bytes()))))
    });
    let headers: Vec<(&str, Text)> = headers.collect();
    let values = |wanted: &'static str| headers.iter().filter(move |(name, _)| *name == wanted).map(|(_, value)| value);
    let Some(name) = values("user").find(|name| !name.is_empty()) else {
        let lacks_user = || Status::bad_request("groups, a uid or extras are impersonated only with a user");
        return if headers.is_empty() { Ok(sender) } else { Err(lacks_user()) };
    };
    let require = |group: &str, resource: &str, namespace: &str, name: &str| {
        authorizer.require(&sender, Access { verb: "impersonate", group, resource, namespace, name, path: "" })
    };

    let mut user = User::named(name, values("group").cloned().collect());
    match user.account() {
        Some((namespace, account)) => require("", "serviceaccounts", namespace, account)?,
        None => require("", "users", "", name)?,
    }
    values("group").try_for_each(|group| require("", "groups", "", group))?;
    for (header, value) in &headers {
        if *header == "uid" {
            require("authentication.k8s.io", "uids", "", value)?;
            user.uid = value.clone();
        } else if let Some(key) = header.strip_prefix("extra-") {
            let key = percent_decode_str(key).decode_utf8_lossy();
            require("authentication.k8s.io", &format!("userextras/{key}"), "", value)?;
            user.extra.entry(key.into()).or_default().push(value.clone());
        }
    }
    Ok(user)
}
