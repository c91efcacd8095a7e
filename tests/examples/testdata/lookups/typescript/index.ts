import * as k8spolicy from "pulumi-k8spolicy";

const present = k8spolicy.core.v1.getConfigMapOutput({ name: "present", namespace: "kube-public" });
const absent = k8spolicy.admissionregistration.v1.getValidatingAdmissionPolicy({ name: "absent" });
const late = k8spolicy.core.v1.getConfigMapOutput({ name: "late-typescript", waitSeconds: 60 });

export const typescript = {
    present: present.apply((result) => result.item?.data["limit"]),
    absent: absent.then((result) => result.found),
    late: late.apply((result) => result.item?.metadata.name),
};
