use crate::Result;
use crate::state::Role;

#[derive(Clone, Default)]
pub struct Trim {
    pub max_tokens: f64,
    /// Keeps the first messages that fit, and not the last.
    pub keeps_first: bool,
    /// Keeps a system message that stands first.
    pub include_system: bool,
    /// Empty lists allow any role.
    pub start_on: Vec<Role>,
    pub end_on: Vec<Role>,
}

/// The places of the messages to keep. `count` is asked for the tokens of a few selections only.
pub async fn trim(roles: &[Role], options: &Trim, count: impl AsyncFn(&[usize]) -> Result<f64>) -> Result<Vec<usize>> {
    let allows = |allowed: &[Role], place: &usize| allowed.is_empty() || allowed.contains(&roles[*place]);
    let up_to_ending = |end: usize| (0..end).rfind(|place| allows(&options.end_on, place)).map_or(0, |place| place + 1);
    let end = if options.keeps_first { roles.len() } else { up_to_ending(roles.len()) };
    let pinned = usize::from(!options.keeps_first && options.include_system && end > 0 && roles[0] == Role::System);
    let select = |size: usize| -> Vec<usize> {
        if options.keeps_first {
            (0..size).collect()
        } else {
            (0..pinned.min(size)).chain(end - size.saturating_sub(pinned)..end).collect()
        }
    };

    let (mut fits, mut too_many) = (0, end + 1);
    while too_many - fits > 1 {
        let size = fits.midpoint(too_many);
        if count(&select(size)).await? <= options.max_tokens { fits = size } else { too_many = size }
    }
    if options.keeps_first {
        return Ok(select(up_to_ending(fits)));
    }
    let mut kept = select(fits);
    let pinned = pinned.min(kept.len());
    let unfit = kept[pinned..].iter().take_while(|place| !allows(&options.start_on, place)).count();
    kept.drain(pinned..pinned + unfit);
    Ok(kept)
}
