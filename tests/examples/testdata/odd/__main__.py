import pulumi
from pulumi_odd_names import Checks, Provider
from pulumi_odd_names.odd.v1 import MappingOperator, MappingResource, get_mapping, get_mapping_output

provider = Provider("strict", checks=Checks.ERROR, kube_client_settings={"timeout": 120}, strict_drift=True)

created = MappingResource(
    "odd",
    metadata={"name": "odd"},
    id_value="own",
    spec={
        "from_": "a",
        "self": "b",
        "str": "c",
        "elem_value": "d",
        "items": ["e"],
        "x_forwarded_for": "f",
        "ref": "g",
        "field3xx": "h",
        "foo_bar": "i",
        "foo_bar_value": "j",
        "big": 2**53 - 1,
        "bigs": [1 - 2**53],
        "port": 80,
        "raw": {"keep_me": {"andMe": True}},
        "operators": [
            MappingOperator.ALL,
            MappingOperator.NOT_EQUAL,
            MappingOperator.EMPTY,
            MappingOperator.IN_,
            MappingOperator.IN_VALUE,
        ],
        "routes": {"some_key": [{"host_name": "k"}]},
        "grid": [[{"cell_name": "l"}]],
    },
    opts=pulumi.ResourceOptions(provider=provider),
)

spec = MappingResource.get("read", created.id).spec
pulumi.export("read", spec.apply(lambda s: f"{s.from_} {s.items[0]} {s.big} {s.routes['some_key'][0].host_name}"))

item = get_mapping_output(name=created.metadata.name).item
pulumi.export("lookedUp", item.apply(lambda m: f"{m.spec.routes['some_key'][0].host_name} {m.id_value}"))
pulumi.export("missing", get_mapping(name="missing").found)
