import com.pulumi.core.Output
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.enums.Operation
import com.pulumi.k8spolicy.admissionregistration.v1.kotlin.validatingWebhookConfiguration

fun mistakes() {
    val guard =
        validatingWebhookConfiguration("guard") {
            args {
                name("guard") // error: cannot be called in this context with an implicit receiver
                webhooks {
                    name("a.example.com")
                    timeoutSeconds(5)
                    timeoutSeconds("5") // error: None of the following candidates is applicable
                    timeoutSeconds(Output.of("5")) // error: None of the following candidates is applicable
                    failurePolicy(Operation.Create) // error: None of the following candidates is applicable
                    failurPolicy("Fail") // error: Unresolved reference 'failurPolicy'
                    clientConfig {
                        sideEffects("None") // error: cannot be called in this context with an implicit receiver
                    }
                }
            }
        }
    guard.webhooks.applyValue { it[0].clientConfig.service?.port }
    guard.webhooks.applyValue { it[0].clientConfig.service.port } // error: Only safe (?.) or non-null asserted
}
