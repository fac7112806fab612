//! A thread as one text file: a heading, a line of JSON for each record, and a checksum.

use super::record::{Note, Outcome, Patch, Record, Status};
use super::{Access, Located, Saver, Writer, row};
use crate::error::fail;
use crate::state::{Json, Name};
use crate::{Error, Result, object};

const FORMAT: &str = "threadkeep-thread";
const STATUSES: [Status; 4] = [Status::Idle, Status::Unfinished, Status::Paused, Status::Failed];

impl Saver {
    pub async fn export_thread(&self, thread: &str) -> Result<String> {
        let name = Name::from(thread);
        let tail = self
            .tail(&name)
            .await?
            .ok_or_else(|| fail!(UnknownThread, "There is no thread \"{thread}\" to export."))?;
        let heading = object! {
            "format": FORMAT,
            "version": u32::from(row::VERSION),
            "thread": thread,
            "created": tail.summary.created,
            "status": tail.summary.status.as_str(),
            "metadata": tail.summary.metadata.as_ref(),
        };
        let reader = super::reader::Reader::new(self, &name, tail.head.end.incarnation, tail.segment);
        let mut lines = vec![heading.to_string()];
        for record in self.latest_records(reader, u32::MAX).await? {
            let line = serde_json::to_string(&record);
            lines.push(line.map_err(|_| fail!(Damaged, "Thread \"{thread}\" holds a value that cannot be read."))?);
        }
        lines.push(object! { "checksum": checksum(lines.iter().map(String::as_str)) }.to_string());
        Ok(lines.join("\n") + "\n")
    }

    /// Imports all of an archive or none of it, under `name` or else its own, and returns the name.
    pub async fn import_thread(&self, text: &str, name: Option<&str>) -> Result<String> {
        let archive = Archive::parse(text)?;
        let thread = Name::from(name.unwrap_or(archive.heading["thread"].text()));
        self.write(&thread, &Access::default(), async |writer| {
            if writer.tail().is_some() {
                return Err(fail!(ThreadExists, "Thread \"{thread}\" exists. Delete it, or import under another id."));
            }
            // A writer that is never closed commits nothing.
            archive.copy_to(&Writer::new(self, &thread, None), true)?;
            archive.copy_to(&writer, false)
        })
        .await?;
        Ok(thread.to_string())
    }
}

struct Archive {
    heading: Json,
    /// With their line numbers.
    records: Vec<(usize, Record)>,
}

fn refuse(cause: &str) -> Error {
    fail!(InvalidArchive, "Nothing was imported: {cause}.")
}

fn checksum<'a>(lines: impl Iterator<Item = &'a str>) -> u32 {
    let mut hasher = row::CRC_32.digest();
    lines.for_each(|line| hasher.update(line.as_bytes()));
    hasher.finalize()
}

impl Archive {
    fn parse(text: &str) -> Result<Self> {
        let separator = if text.contains('\n') { '\n' } else { '\r' };
        let numbered = (1..).zip(text.trim_start_matches('\u{feff}').split(separator).map(str::trim));
        let mut lines: Vec<(usize, &str)> = numbered.filter(|(_, line)| !line.is_empty()).collect();
        let json = |line: Option<&(usize, &str)>| line.and_then(|(_, line)| Json::parse(line).ok()).unwrap_or_default();

        let heading = json(lines.first());
        if heading["format"].text() != FORMAT || heading["thread"].text().is_empty() {
            return Err(refuse("the first line is not the heading of an exported thread"));
        }
        if heading["version"].as_count() != Some(row::VERSION.into()) {
            return Err(fail!(
                NewerFormat,
                "Nothing was imported: the file has format {}. Upgrade threadkeep.",
                heading["version"]
            ));
        }
        let expected = json(lines.pop().as_ref())["checksum"].as_f64().filter(|_| !lines.is_empty());
        let expected =
            expected.ok_or_else(|| refuse("the file is cut short, since its last line is not the checksum"))?;
        let mut records = Vec::new();
        for (number, line) in &lines[1..] {
            let record = serde_json::from_str(line)
                .map_err(|cause| refuse(&format!("line {number} is not a record ({cause})")))?;
            records.push((*number, record));
        }
        if f64::from(checksum(lines.iter().map(|(_, line)| *line))) != expected {
            return Err(refuse("the checksum does not match, so the file has been changed, or was not read as UTF-8"));
        }
        Ok(Self { heading, records })
    }

    fn copy_to(&self, writer: &Writer, verify: bool) -> Result<()> {
        writer.edit_summary(|summary| {
            summary.created = self.heading["created"].as_f64().map_or(summary.created, |time| time as u64);
            summary.status = STATUSES
                .into_iter()
                .find(|status| status.as_str() == self.heading["status"].text())
                .unwrap_or_default();
            summary.metadata =
                self.heading["metadata"].as_str().filter(|text| Json::parse(text).is_ok()).map(Name::from);
        });
        for (number, record) in &self.records {
            writer
                .push(record.clone())
                .map_err(|_| refuse(&format!("line {number} does not follow from the lines before it")))?;
            if verify && !is_readable(writer, record) {
                return Err(refuse(&format!("line {number} holds a value that cannot be read")));
            }
        }
        Ok(())
    }
}

fn is_readable(writer: &Writer, record: &Record) -> bool {
    let codec = writer.saver().codec();
    let stands_alone = |patch: &Patch| codec.read(None, &patch.0).is_ok();
    let values = |at: Option<Located>| at.and_then(|at| at.values(writer.saver()).ok());
    match record {
        Record::Segment { .. } | Record::Claim(_) => true,
        Record::Checkpoint(checkpoint) => {
            values(writer.at_ordinal(checkpoint.id.ordinal())).is_some()
                && checkpoint.plan.tasks.iter().filter_map(|task| task.1.as_ref()).all(stands_alone)
        }
        Record::Note(ordinal, note) => values(writer.at_ordinal(*ordinal)).is_some_and(|values| match note {
            Note::Answer(answer) => stands_alone(&answer.1),
            Note::Task(_, Outcome::Paused(questions)) => questions.iter().all(|question| stands_alone(&question.1)),
            Note::Task(_, Outcome::Done(writes, _)) => writes.iter().all(|write| {
                let base = values.iter().find(|(name, _)| *name == write.0).map(|(_, value)| value);
                codec.replay(base, &[&write.1.0]).is_some()
            }),
            _ => true,
        }),
    }
}
