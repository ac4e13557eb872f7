"""National Instruments' TDMS."""

from pathlib import Path

from nptdms import TdmsFile

from faultropy.errors import InputError
from faultropy.io.channels import Channel, Chooser
from faultropy.io.limits import require_samples
from faultropy.io.variables import Variables


def load(path: Path, choose: Chooser) -> list[Channel]:
    """Return the chosen signals, scaled. If there are several groups, names begin with the group's."""
    variables = Variables()
    with path.open("rb") as raw, TdmsFile.open(raw) as file:
        if file.file_status.incomplete_final_segment:
            raise InputError("the file is cut short: its last segment is incomplete")
        groups = [group for group in file.groups() if group.channels()]
        require_samples(sum(len(channel) for group in groups for channel in group.channels()))
        scopes = {"": file.properties}
        for group in groups:
            prefix = f"{group.name}/" if len(groups) > 1 else ""
            scopes[prefix] = {**file.properties, **group.properties}
            for channel in group.channels():
                name = prefix + channel.name
                if (
                    channel.properties.get("wf_xunit_string") == "Hz"
                    or channel.properties.get("wf_xname") == "Frequency"
                ):
                    variables.add_other(name, "a spectrum")
                elif len(channel):
                    variables.add(name, channel[:])
                    scopes[f"{name}/"] = channel.properties
    for prefix, properties in scopes.items():
        for key, value in properties.items():
            variables.add_scalar(prefix + key, value)
    return variables.signals(choose)
