//! The path of a request for objects, taken apart once for both authorization and routing.

/// A part that the path does not have is empty. Whether there is such a resource is not known yet.
#[derive(Clone)]
pub(super) struct Address<'a> {
    pub group: &'a str,
    pub api_version: String,
    pub namespace: &'a str,
    pub plural: &'a str,
    pub name: &'a str,
    pub subresource: &'a str,
    /// Whether the path goes on after the subresource.
    pub goes_on: bool,
}

impl<'a> Address<'a> {
    /// `None` for any other path, such as one of discovery.
    pub fn of(path: &[&'a str]) -> Option<Self> {
        let (group, api_version, rest) = match *path {
            // An escaped slash must not pass another group off as the core group.
            ["api", version, ref rest @ ..] if !version.contains('/') => ("", version.to_owned(), rest),
            ["apis", group, version, ref rest @ ..] => (group, format!("{group}/{version}"), rest),
            _ => return None,
        };
        let (namespace, rest) = match *rest {
            [] => return None,
            ["namespaces", _, "status" | "finalize"] if group.is_empty() => ("", rest),
            ["namespaces", namespace, ref rest @ ..] if !rest.is_empty() => (namespace, rest),
            _ => ("", rest),
        };
        let [plural, name, subresource] = [0, 1, 2].map(|index| rest.get(index).copied().unwrap_or_default());
        Some(Self { group, api_version, namespace, plural, name, subresource, goes_on: rest.len() > 3 })
    }
}
