use crate::llm::Protocol;

pub fn protocol(name: &str) -> Protocol {
    if name == "anthropic" { Protocol::Anthropic } else { Protocol::OpenAi }
}
