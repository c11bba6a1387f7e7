//! SimGrid's profile files: lines of a time and a value, and perhaps a line that loops them.

use crate::base::formats::units::Seconds;
use crate::platform::{Aspect, Profile};
use crate::{Diagnostic, Source};

pub(super) fn read(source: &Source, aspect: Aspect, of_link: bool) -> Result<Profile, Diagnostic> {
    let (mut profile, mut repeat) = (Profile::default(), None);
    for line in source.text().trim_start_matches('\u{feff}').split(['\r', '\n']) {
        let fault = |message: String| source.error_in(line, message).split_help();
        let seconds = |text: &str| text.parse().map(|Seconds(seconds)| seconds).map_err(fault);
        let content = line.split(['#', '%']).next().unwrap_or_default();
        match content.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            [word, time] if word.eq_ignore_ascii_case("LOOPAFTER") => {
                repeat = Some((line, seconds(time)?, true))
            }
            [word, time] if word.eq_ignore_ascii_case("PERIODICITY") => {
                repeat = Some((line, seconds(time)?, false))
            }
            [time, value] => {
                let (time_s, value) =
                    (seconds(time)?, aspect.parse(of_link, value).map_err(fault)?);
                profile.push(time_s, value).map_err(fault)?;
            }
            _ => {
                return Err(fault(
                    "this line is not supported; write `TIME VALUE` or `LOOPAFTER SECONDS`".into(),
                ));
            }
        }
    }
    if profile.points.is_empty() {
        return Err(source.error(0..0, "the profile is empty").help("write lines of `TIME VALUE`"));
    }
    if let Some((line, seconds, after_last)) = repeat {
        let period_s = if after_last { profile.last_time_s() + seconds } else { seconds };
        profile.repeat(period_s).map_err(|message| source.error_in(line, message).split_help())?;
    }
    Ok(profile)
}
