package server

import (
	"testing"

	"github.com/kernelnet/kernelnet"
	"github.com/kernelnet/kernelnet/dataset"
	"github.com/kernelnet/kernelnet/internal/base/dense"
)

// serving returns a server of a quick model of the first rows of a built-in table.
func serving(t *testing.T, table string, o kernelnet.Options) *Server {
	o.Effort = 1
	m := must(kernelnet.Fit(t.Context(), must(dataset.Builtin(table)).Rows(dense.Span(0, 500)), &o))
	return newServer(func(c *Config) { c.Load = func(string) (*kernelnet.Model, error) { return m, nil } }, golden("svm"))
}

func TestExposureMultipliesAndIsNeeded(t *testing.T) {
	s := serving(t, "claims", kernelnet.Options{Ignore: []string{"claims"}, Loss: "tweedie", Exposure: "years"})
	const driver = `{"age": 30, "power": 90, "area": "town"`
	both := decode[[]prediction](t, call(s, "/predict", "["+driver+`, "years": 1}, `+driver+`, "years": "2"}]`))
	if one := both[0].Prediction.(float64); !(one > 0) || both[1].Prediction != 2*one {
		t.Errorf("got %+v", both)
	}
	wantFailure(t, call(s, "/predict", driver+"}"), 400, failure{Error: "lacks column", Column: "years"})
	wantFailure(t, call(s, "/predict", driver+`, "years": null}`), 400, failure{Error: "exposure is missing", Column: "years"})
}

func TestSeveralQuantiles(t *testing.T) {
	s := serving(t, "credit", kernelnet.Options{Label: "income", Loss: "quantile", Quantiles: []float64{0.1, 0.5, 0.9}})
	const loan = `{"age": 30, "home": "owned", "employed": 3, "debt": 9000, "status": "good"}`
	p := decode[prediction](t, call(s, "/predict", loan))
	if q := p.Quantiles; p.Prediction != q["0.5"] || !(0 < q["0.1"] && q["0.1"] < q["0.5"] && q["0.5"] < q["0.9"]) {
		t.Errorf("got %+v", p)
	}
	if d := decode[modelMetadata](t, call(s, "/v2/models/svm", "GET")); d.Outputs[1].Name != "quantiles" || d.Outputs[1].Shape[1] != 3 {
		t.Errorf("the metadata is %+v", d)
	}
}

func TestSeveralLabels(t *testing.T) {
	loans := must(dataset.Builtin("credit")).Rows(dense.Span(0, 200))
	m := must(kernelnet.FitLabels(t.Context(), loans, []string{"status", "debt"}, &kernelnet.Options{Effort: 1}))
	s := newServer(func(c *Config) { c.Load = func(string) (*kernelnet.Model, error) { return m, nil } }, File{Name: "loans"})
	const loan = `{"age": 30, "home": "owned", "employed": 3, "income": 40000}`
	both, debt := decode[map[string]prediction](t, call(s, "/predict", loan)), decode[prediction](t, call(s, "/predict/loans.debt", loan))
	list := decode[[]map[string]prediction](t, call(s, "/predict", "["+loan+","+loan+"]"))
	if both["status"].Prediction != "good" || both["debt"].Prediction != debt.Prediction || list[1]["debt"].Prediction != debt.Prediction {
		t.Errorf("got %+v, %+v and %+v", both, debt, list)
	}
	asked := decode[map[string]prediction](t, call(s, "/predict?interval=0.8&threshold=bad=0&class=bad", loan))
	if debt, status := asked["debt"], asked["status"]; debt.Upper == nil || debt.Explanation == nil || status.Prediction != "bad" || status.Upper != nil {
		t.Errorf("each parameter should go to the label that it suits, and they give %+v", asked)
	}
	wantFailure(t, call(s, "/predict?class=fair", loan), 400, failure{Error: "class"})
	if d := decode[modelMetadata](t, call(s, "/v2/models/loans.status", "GET")); len(d.Inputs) != 4 || len(d.Classes) != 2 {
		t.Errorf("the metadata is %+v", d)
	}
	wantFailure(t, call(s, "/v2/models/loans/infer", "{}"), 404, failure{Error: `as in "loans.status"`})
}
