"""Images, and what only a Windows server has."""

import base64

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from .cloud import Cloud
from .layer import Layer, refuse_if
from .wire import Call, Data, Forward

WINDOWS = "/aws/service/ami-windows-latest/Windows_Server-2022-English-Full-Base"
#: The account's enabled regions. moto takes a second to set each one up.
REGIONS = ["eu-west-1", "us-east-1", "us-west-2"]


class Images(Layer):
    def __init__(self, cloud: Cloud) -> None:
        super().__init__(cloud)
        self.ready_at: dict[str, float] = {}
        self.public_keys: dict[str, bytes] = {}

    def ec2_describe_regions(self, *_: object) -> Data:
        return {"Regions": [{"RegionName": name} for name in REGIONS]}

    def ssm_get_parameter(self, call: Call, _: Forward) -> Data | None:
        if call.params["Name"] != WINDOWS:
            return None
        return {"Parameter": {"Value": self.cloud.ec2(call, "DescribeImages", platform="windows")[0]["ImageId"]}}

    def ec2_import_key_pair(self, call: Call, _: Forward) -> None:
        self.public_keys[call.params["KeyName"]] = call.params["PublicKeyMaterial"]

    def ec2_get_password_data(self, call: Call, _: Forward) -> Data:
        name = call.params["InstanceId"]
        if self.ready_at.setdefault(name, self.cloud.after(10)) > self.cloud.after(0):
            return {"PasswordData": ""}
        instance = self.cloud.ec2(call, "DescribeInstances", instance_id=name)[0]
        key = serialization.load_ssh_public_key(self.public_keys[instance["KeyName"]])
        assert isinstance(key, rsa.RSAPublicKey), "AWS launches Windows only with an RSA key"
        encrypted = key.encrypt(f"Pass&{name}".encode(), padding.PKCS1v15())
        return {"PasswordData": f"\r\n{base64.b64encode(encrypted).decode()}\r\n"}

    def ec2_create_image(self, call: Call, forward: Forward) -> Data:
        twins = self.cloud.ec2(call, "DescribeImages", name=call.params["Name"])
        refuse_if(twins, "InvalidAMIName.Duplicate", "AMI name is already in use")
        made = forward(call)
        self.ready_at[made["ImageId"]] = self.cloud.after(20)
        return made

    def ec2_copy_image(self, call: Call, forward: Forward) -> Data:
        source = call.params["SourceImageId"]
        refuse_if(self.ready_at.get(source, 0) > self.cloud.after(0), "InvalidRequest", "The image is pending")
        made = forward(call)
        for each in call.params.get("TagSpecifications", []):
            self.cloud.ask("ec2", call.region, "CreateTags", Resources=[made["ImageId"]], Tags=each["Tags"])
        return made

    def ec2_describe_images(self, call: Call, forward: Forward) -> Data:
        listed = forward(call)
        for image in listed.get("Images", []):
            if self.ready_at.get(image["ImageId"], 0) > self.cloud.after(0):
                image["State"] = "pending"
        return listed
