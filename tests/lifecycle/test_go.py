"""Uses of APIs in Go."""

import pytest

from support.scanning import brief, scan

CRON_JOB = ("error", "batch/v1beta1", "CronJob")
POLICY = ("error", "admissionregistration.k8s.io/v1alpha1", "ValidatingAdmissionPolicy")
NO_KIND = ("error", "batch/v1beta1", None)
BATCH = 'old "k8s.io/api/batch/v1beta1"'
ADMISSION = '"k8s.io/api/admissionregistration/v1alpha1"'


def go(tmp_path, imports, body, target="1.32"):
    return [
        row[1:]
        for row in brief(
            scan(tmp_path, {"a.go": f"package a\n\nimport ({imports})\n\nfunc f() {{\n{body}\n}}\n"}, target)
        )
    ]


@pytest.mark.parametrize(
    ("imports", "body", "found"),
    [
        (BATCH, "_ = &old.CronJob{}", CRON_JOB),
        (BATCH, "var _ []old.CronJobList", CRON_JOB),
        (BATCH, "_ = new(old.CronJobSpec)", CRON_JOB),
        ('. "k8s.io/api/batch/v1beta1"', "_ = CronJob{}", CRON_JOB),
        (ADMISSION, "_ = v1alpha1.ValidatingAdmissionPolicy{}", POLICY),
        (ADMISSION, '_ = v1alpha1.SchemeGroupVersion.WithResource("validatingadmissionpolicies")', POLICY),
        (BATCH, 'gv := old.SchemeGroupVersion\n_ = gv.WithKind("CronJob")', CRON_JOB),
        (BATCH, "_ = old.SchemeGroupVersion.WithResource(name)", NO_KIND),
        (BATCH, '_ = Ref{APIVersion: old.SchemeGroupVersion.String(), Kind: "CronJob"}', CRON_JOB),
        (BATCH, "old.AddToScheme(scheme)", ("warning", "batch/v1beta1", None)),
        ('"k8s.io/client-go/listers/batch/v1beta1"', "var _ v1beta1.CronJobNamespaceLister", CRON_JOB),
        ('"github.com/kcp-dev/client-go/informers/batch/v1beta1"', "v1beta1.NewCronJobClusterInformer()", CRON_JOB),
        ('typed "k8s.io/client-go/kubernetes/typed/batch/v1beta1"', "typed.NewForConfig(config)", NO_KIND),
        ("", '_ = schema.GroupVersionKind{Kind: "CronJob", Group: "batch", Version: "v1beta1"}', CRON_JOB),
        ("", '_ = []schema.GroupVersionResource{{"batch", "v1beta1", "cronjobs"}}', CRON_JOB),
        ("", '_ = schema.GroupVersion{Group: "batch", Version: "v1beta1"}.WithResource("cronjobs")', CRON_JOB),
        ("", '_ = schema.GroupVersion{Group: "batch", Version: "v1beta1"}', NO_KIND),
        (
            "",
            '_ = API{Names: Names{Plural: "cronjobs"}, GV: schema.GroupVersion{Group: "batch", Version: "v1beta1"}}',
            CRON_JOB,
        ),
        ('"k8s.io/api/batch/v1"', '_ = GVR{Group: v1.GroupName, Version: "v1beta1", Resource: "cronjobs"}', CRON_JOB),
        ("", 'const group, version = "batch", "v1beta1"\ngvr(group, version, "cronjobs")', CRON_JOB),
        ("", 'm[gvr("admissionregistration.k8s.io", "v1alpha1", "validatingadmissionpolicies")] = 1', POLICY),
        ("", 'schema.FromAPIVersionAndKind("batch/v1beta1", "CronJob")', CRON_JOB),
        ("", '_ = metav1.TypeMeta{APIVersion: "batch" + "/v1beta1", Kind: "CronJob"}', CRON_JOB),
        ("", '_ = map[string]any{"apiVersion": "batch/v1beta1", "kind": "CronJob"}', CRON_JOB),
        ("", 'u.SetAPIVersion("batch/v1beta1")\nother.SetKind("Job")\nu.SetKind("CronJob")', CRON_JOB),
        ("", "_ = `\napiVersion: batch/v1beta1\nkind: CronJob\n`", CRON_JOB),
        ("", 'get("/apis/batch/v1beta1/namespaces/a/cronjobs")', CRON_JOB),
        ("", 'client.BatchV1beta1().CronJobs("a").List(ctx)', CRON_JOB),
        ("", "client.AdmissionregistrationV1alpha1().Cluster(path).ValidatingAdmissionPolicies()", POLICY),
        ("", "factory.Batch().\nV1beta1().\nCronJobs().Informer()", CRON_JOB),
        ("", 'batch := client.BatchV1beta1()\nbatch.CronJobs("a")', CRON_JOB),
        ("", 'GroupResource{Group: "batch", Resource: "cronjobs"}.WithVersion("v1beta1")', CRON_JOB),
        ('"k8s.io/api/batch/v1"', 'v1.Resource("cronjobs").WithVersion("v1beta1")', CRON_JOB),
        ("", 'gk := GroupKind{Group: "batch", Kind: "CronJob"}\nmapper.RESTMapping(gk, "v1beta1")', CRON_JOB),
        ("", 'GroupVersion{"batch", "v1beta1"}.WithKind("CronJob")', CRON_JOB),
        ("", 'ParseResourceArg("cronjobs.v1beta1.batch")', CRON_JOB),
        ("", 'Sprintf("%s/apis/batch/v1beta1/cronjobs", host)', CRON_JOB),
        ("", "_ = `\napiVersion: batch/v1beta1\nkind: CronJob\nmetadata:\n  name: %s\n`", CRON_JOB),
        ("", 'client.BatchV1beta1().RESTClient().Get().Resource("cronjobs")', CRON_JOB),
        ("", 'listWatch(client.BatchV1beta1().RESTClient(), "cronjobs")', CRON_JOB),
        ("", "_ = Holder{batch: client.BatchV1beta1()}", NO_KIND),
        (BATCH, "_, _, _ = new(5), new([]int), new(g(old.CronJob{}))", CRON_JOB),
        ("", 'config.Set("api/all=false,batch/v1beta1=true")', NO_KIND),
        ("", '_ = "--runtime-config=batch/v1beta1/cronjobs=true"', CRON_JOB),
        ("", 'config.Set("coordination.k8s.io/v1alpha1=false")', ("error", "coordination.k8s.io/v1alpha1", None)),
        ("", 'config.Set("admissionregistration.k8s.io/v1alpha1=true")', ("warning", POLICY[1], None)),
        (ADMISSION, "_ = v1alpha1.MutatingAdmissionPolicy{}", ("warning", POLICY[1], "MutatingAdmissionPolicy")),
        ("", "client.CoreV1().ComponentStatuses()", ("warning", "v1", "ComponentStatus")),
        ("", 'gvr("", "v1", "componentstatuses")', ("warning", "v1", "ComponentStatus")),
        ("", "client.ResourceV1().DeviceClasses()", ("error", "resource.k8s.io/v1", "DeviceClass")),
    ],
)
def test_forms_of_use(tmp_path, imports, body, found):
    assert go(tmp_path, imports, body) == [found]


@pytest.mark.parametrize(
    ("imports", "body"),
    [
        ("", '// "batch/v1beta1" and client.BatchV1beta1().CronJobs()'),
        ("", '_ = "This was in apps/v1beta1, and in extensions/v1beta1"'),
        ('"k8s.io/api/batch/v1"', "_ = v1.CronJob{}"),
        ('"k8s.io/api/policy/v1beta1"', "_ = v1beta1.Eviction{}"),
        ("", 'client.PolicyV1beta1().Evictions("a")'),
        ("", '_ = GVK{Group: "apps", Version: "v1beta2", Kind: "Scale"}'),
        ("", 'gvk("extensions", "v1beta1", "Scale")'),
        ('"k8s.io/api/admission/v1beta1"', "_ = v1beta1.AdmissionReview{}"),
        ('"example.com/apis/batch/v1beta1"', "_ = v1beta1.CronJob{}"),
        ("", 'gvr("batch.example.com", "v1beta1", "cronjobs"); _ = "batch"'),
        ("", "client.CoreV1alpha1().LogicalClusters(); client.AppsV1beta1().Widgets()"),
        (
            '"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"',
            "codec(v1beta1.SchemeGroupVersion, v1beta1.Annotation)",
        ),
        ('"k8s.io/client-go/util/flowcontrol"', '_ = flowcontrol.Backoff{}; _ = "v1beta3"'),
        ("", 'config.Set("batch/v1beta1=false")'),
        ("", '_ = "k8s.io/kubernetes/pkg/apis/batch/v1beta1"'),
    ],
)
def test_false_leads(tmp_path, imports, body):
    assert go(tmp_path, imports, body) == []


def test_each_use_of_a_constant_is_judged_at_its_own_line(tmp_path):
    text = """
        package a

        const version = "v1alpha1"
        const group = "admissionregistration.k8s.io"

        func f() {
            gvr(group, version, "validatingadmissionpolicies")
            gvr(group, version, "mutatingadmissionpolicies")
        }

        func g(version string) { gvr(group, version, "validatingadmissionpolicies") }
    """
    assert [row[:2] for row in brief(scan(tmp_path, {"a.go": text}))] == [(7, "error"), (8, "warning")]


def test_newer_syntax_and_a_byte_order_mark(tmp_path):
    text = f"\ufeffpackage a\r\nimport {BATCH}\r\nfunc F[T any](x T) {{ for range 3 {{ _ = old.CronJob{{}} }} }}\r\n"
    assert brief(scan(tmp_path, {"a.go": text.encode()})) == [(3, *CRON_JOB)]


def test_package_named_v2_is_not_taken_for_a_major_version(tmp_path):
    found = go(tmp_path, '"k8s.io/api/autoscaling/v2"', "_ = v2.HorizontalPodAutoscaler{}", target="1.22")
    assert found == [("error", "autoscaling/v2", "HorizontalPodAutoscaler")]


def test_a_comparison_with_a_version_is_only_a_warning(tmp_path):
    text = 'package a\nvar old = gv == "extensions/v1beta1"\nvar list = resources("extensions/v1beta1")\n'
    assert [row[:2] for row in brief(scan(tmp_path, {"a.go": text}))] == [(2, "warning"), (3, "error")]
