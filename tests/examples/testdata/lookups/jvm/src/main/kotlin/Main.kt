package lookups

import com.pulumi.Pulumi
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.getValidatingAdmissionPolicy
import com.pulumi.k8spolicy.core.v1.kotlin.getConfigMap
import com.pulumi.k8spolicy.kotlin.exportValue

fun main() {
    Pulumi.run { ctx ->
        val present =
            getConfigMap {
                name("present")
                namespace("kube-public")
            }
        val absent = getValidatingAdmissionPolicy { name("absent") }
        val late =
            getConfigMap {
                name("late-kotlin")
                waitSeconds(60)
            }
        ctx.exportValue(
            "kotlin",
            mapOf(
                "present" to present.applyValue { it.item?.data?.get("limit") },
                "absent" to absent.applyValue { it.found },
                "late" to late.applyValue { it.item?.metadata?.name },
            ),
        )
        JavaLookups.export(ctx)
    }
}
