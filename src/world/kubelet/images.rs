//! Images, and what the container runtime says of them.

use sha2::{Digest, Sha256};

/// The repository and the tag, which may be empty.
pub(super) fn split(image: &str) -> (&str, &str) {
    let name = image.split('@').next().unwrap_or(image);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((name, ""))
}

/// Why no runtime would even try to pull `image`, such as one that a template left without its tag.
pub(super) fn flaw(image: &str) -> Option<String> {
    let (repository, _) = split(image);
    let path =
        repository.split_once('/').filter(|(host, _)| host.contains(['.', ':'])).map_or(repository, |(_, path)| path);
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "._-/:@+[]".contains(letter);
    let is_sound = image.chars().all(is_allowed)
        && !image.ends_with([':', '@'])
        && !path.split('/').any(str::is_empty)
        && !path.contains(|letter: char| letter.is_ascii_uppercase() || letter == ':');
    (!is_sound).then(|| {
        format!(
            "Failed to apply default image tag {image:?}: couldn't parse image name {image:?}: invalid reference format"
        )
    })
}

pub(super) fn not_found(image: &str) -> String {
    format!(
        "rpc error: code = NotFound desc = failed to pull and unpack image {image:?}: \
         failed to resolve reference {image:?}: {image}: not found"
    )
}

/// A container's `imageID`. The digest is made up, unless the spec has one.
pub(super) fn id(image: &str) -> String {
    let digest = image.split_once('@').map_or_else(|| format!("sha256:{}", digest(image)), |(_, given)| given.into());
    format!("{}@{digest}", split(image).0)
}

pub(super) fn digest(text: &str) -> String {
    let bytes = Sha256::digest(text);
    bytes.as_chunks().0.iter().map(|half| format!("{:032x}", u128::from_be_bytes(*half))).collect()
}
